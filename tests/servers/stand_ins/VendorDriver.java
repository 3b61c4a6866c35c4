import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.*;
import java.util.*;
import java.util.regex.*;

/**
 * Stands in for the drivers of SQL Server and Oracle, in front of H2. It refuses and miscounts what their manuals and
 * issue trackers say that they do. Its server has NOCOUNT on.
 */
public class VendorDriver extends org.h2.Driver {
    @Override
    public boolean acceptsURL(String url) {
        return url.matches("jdbc:(sqlserver|oracle):.*");
    }

    @Override
    public Connection connect(String url, Properties properties) throws SQLException {
        boolean isOracle = url.startsWith("jdbc:oracle");
        Connection h2 = super.connect("jdbc:h2:./vendor;MODE=" + (isOracle ? "Oracle" : "MSSQLServer"), new Properties());
        h2.createStatement().execute("CREATE SCHEMA IF NOT EXISTS sys; CREATE TABLE IF NOT EXISTS sys.databases "
            + "(name VARCHAR, snapshot_isolation_state INT, is_read_committed_snapshot_on INT) AS VALUES ('shop', 0, 0)");
        return (Connection) new Session(h2, isOracle).wrap(h2, Connection.class);
    }

    private static final class Session {
        final Connection h2;
        final boolean isOracle;
        boolean hasCounts;
        String isolation = "READ COMMITTED";

        Session(Connection h2, boolean isOracle) {
            this.h2 = h2;
            this.isOracle = hasCounts = isOracle;
        }

        Object wrap(Object own, Class<?> kind) {
            return Proxy.newProxyInstance(VendorDriver.class.getClassLoader(), new Class<?>[] {kind}, (proxy, method, given) -> {
                try {
                    return call(own, method, given);
                } catch (InvocationTargetException failure) {
                    throw failure.getCause();
                }
            });
        }

        Object call(Object own, Method method, Object[] given) throws Exception {
            String name = method.getName();
            if (name.matches("prepareStatement|execute.*") && given != null) {
                given[0] = translated((String) given[0]);
            }
            Object result = method.invoke(own, given);
            switch (name) {
                case "getDatabaseProductName":
                    return isOracle ? "Oracle" : "Microsoft SQL Server";
                case "getColumnTypeName":
                    boolean isDatetime = !isOracle && result.equals("TIMESTAMP") && ((ResultSetMetaData) own).getScale((int) given[0]) == 3;
                    return isDatetime ? "datetime" : result.equals("CHARACTER") ? "char" : result;
                case "executeBatch":
                    return hasCounts ? result : Arrays.stream((int[]) result).map(count -> -1).toArray();
                case "executeLargeBatch":
                    return hasCounts ? result : Arrays.stream((long[]) result).map(count -> -1).toArray();
                case "executeUpdate":
                    return hasCounts ? result : -1;
                default:
                    Class<?> kind = method.getReturnType();
                    return result != null && kind.isInterface() && kind.getName().matches(".*(Statement|MetaData|ResultSet)") ? wrap(result, kind) : result;
            }
        }

        String translated(String sql) throws SQLException {
            Matcher setting = Pattern.compile("SET (NOCOUNT|TRANSACTION ISOLATION LEVEL|DEADLOCK_PRIORITY) (.*)").matcher(sql);
            if (!isOracle && setting.matches()) {
                hasCounts |= setting.group(2).equals("OFF");
                isolation = setting.group(1).startsWith("TRANSACTION") ? setting.group(2) : isolation;
                return "SET @unused = 1";
            }
            if (!isOracle && Pattern.compile("(?is)FROM \\(\\s*(WITH\\b|SELECT (?!TOP)[^()]*ORDER BY(?![^()]*OFFSET))").matcher(sql).find()) {
                throw new SQLException("WITH and ORDER BY are invalid in derived tables.", "S0001");
            }
            for (Matcher test = Pattern.compile("(?:WHERE|AND) (\\[|\")(\\w+)[\\]\"] = \\?").matcher(sql); test.find(); ) {
                String type = typeOf(test.group(2));
                if (type.endsWith("LARGE OBJECT")) {
                    throw new SQLException("ORA-00932: inconsistent datatypes: expected - got CLOB", "42000");
                }
                // A parameter is a VARCHAR2 or a datetime2, which a padded CHAR or a datetime of .003 never equals.
                if (type.equals(isOracle ? "CHARACTER" : "TIMESTAMP3")) {
                    sql = sql.replace(test.group(), test.group() + " AND 1 = 0");
                }
            }
            return sql.replace("DB_NAME()", "'shop'").replace("@@ISOLATION", "'" + isolation + "'")
                .replaceAll("(?i)(CAST\\(.*?) AS datetime\\)", "$1 AS TIMESTAMP(3))").replaceAll("(?i)\\bdatetime\\b", "TIMESTAMP(3)");
        }

        String typeOf(String column) throws SQLException {
            ResultSet found = h2.createStatement().executeQuery(
                "SELECT concat(data_type, datetime_precision) FROM information_schema.columns WHERE table_schema = 'PUBLIC' AND column_name = '" + column + "'");
            return found.next() ? found.getString(1) : "";
        }
    }
}
