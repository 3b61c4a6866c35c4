import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** One connection, on a thread of its own. A request starts with a letter that says what it asks. */
final class Channel {
    static final byte CANCEL = '!';
    static final byte CLOSE = '.';
    private static final int BATCH_ROWS = 8_192;
    private static final int BATCH_BYTES = 1 << 20;

    private final int number;
    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final Frame frame = new Frame();
    private Connection connection;
    private volatile Statement statement;
    private ResultSet rows;
    private Cells cells;
    /** A transaction was begun only so that the rows come in pieces. */
    private boolean isReading;

    Channel(int number) {
        this.number = number;
    }

    void take(ByteBuffer request, Runnable onClose) {
        thread.execute(() -> {
            byte letter = request.get();
            try {
                answer(letter, request, frame.start(false));
            } catch (Throwable failure) {
                fail(failure);
            }
            if (letter == CLOSE) {
                onClose.run();
                thread.shutdown();
            }
            try {
                Bridge.send(number, frame);
            } catch (IOException parentIsGone) {
                // The main thread sees the end of the input.
            }
        });
    }

    /** On a thread of its own, for a driver may wait in it. */
    void cancel() {
        Statement running = statement;
        if (running != null) {
            new Thread(() -> orElse(null, () -> {
                running.cancel();
                // PostgreSQL's driver ignores that while it fetches rows.
                connection.getClass().getMethod("cancelQuery").invoke(connection);
                return null;
            })).start();
        }
    }

    /** For what not every driver has. */
    private static <T> T orElse(T fallback, Callable<T> call) {
        try {
            return call.call();
        } catch (Exception | LinkageError lacking) {
            return fallback;
        }
    }

    private void fail(Throwable failure) {
        Throwable cause = failure;
        if (failure instanceof java.sql.BatchUpdateException && ((SQLException) failure).getNextException() != null) {
            cause = ((SQLException) failure).getNextException();
        }
        boolean isSql = cause instanceof SQLException;
        String state = isSql ? ((SQLException) cause).getSQLState() : null;
        boolean isLost = state != null && state.startsWith("08") || connection != null && orElse(true, connection::isClosed);
        orElse(null, () -> {
            endStatement(false);
            return null;
        });
        frame.start(true).flag(isLost).text(state).text(isSql ? cause.getMessage() : cause.toString());
    }

    private void answer(byte letter, ByteBuffer request, Frame answer) throws SQLException {
        if (letter == 'f') {
            fetch(Frame.bytes(request), answer);
            return;
        }
        endStatement(true);
        switch (letter) {
            case 'o':
                open(request, answer);
                break;
            case 'u':
                answer.number(update(Frame.text(request)));
                break;
            case 'q':
                query(Frame.text(request), (int) request.getLong(), (int) request.getLong());
                describe(rows == null ? null : rows.getMetaData(), answer);
                break;
            case 'd':
                describe(prepared(Frame.text(request)), answer);
                break;
            case 'm':
                rows = catalog(Frame.text(request), Frame.text(request), Frame.text(request), Frame.text(request));
                describe(rows.getMetaData(), answer);
                break;
            case 'w':
                write(request, answer);
                break;
            case 'b':
                connection.setAutoCommit(false);
                break;
            case 'c':
            case 'r':
                endTransaction(letter == 'c');
                break;
            case CLOSE:
                // Oracle's driver would commit.
                try (Connection closing = connection) {
                    if (closing != null) {
                        endTransaction(false);
                    }
                }
                break;
            default:
                // It only ends the statement.
        }
    }

    private void open(ByteBuffer request, Frame answer) throws SQLException {
        String url = Frame.text(request);
        String className = Frame.text(request);
        Properties properties = new Properties();
        while (request.hasRemaining()) {
            properties.setProperty(Frame.text(request), Frame.text(request));
        }
        connection = Drivers.connect(url, className, properties);
        DatabaseMetaData about = connection.getMetaData();
        answer.text(about.getDatabaseProductName()).text(about.getDriverName());
        answer.text(orElse(null, connection::getCatalog)).text(orElse(null, connection::getSchema));
        answer.flag(orElse(false, about::storesUpperCaseIdentifiers)).flag(orElse(false, about::supportsTransactions));
        answer.flag(orElse(true, about::supportsSchemasInDataManipulation));
    }

    private void endTransaction(boolean commits) throws SQLException {
        if (!connection.getAutoCommit()) {
            if (commits) {
                connection.commit();
            } else {
                connection.rollback();
            }
            connection.setAutoCommit(true);
        }
    }

    private void endStatement(boolean commits) throws SQLException {
        try (Statement ending = statement; ResultSet read = rows) {
            statement = null;
            rows = null;
            cells = null;
        } finally {
            if (isReading) {
                isReading = false;
                endTransaction(commits);
            }
        }
    }

    /** Goes through every result, since a later statement's error comes only with its own. */
    private long update(String sql) throws SQLException {
        statement = connection.createStatement();
        long total = 0;
        for (boolean hasRows = statement.execute(sql); ; hasRows = moreResults(statement)) {
            int count = hasRows ? 0 : statement.getUpdateCount();
            total += Math.max(count, 0);
            if (count == -1 || !orElse(false, connection.getMetaData()::supportsMultipleResultSets)) {
                return total;
            }
        }
    }

    private static boolean moreResults(Statement running) throws SQLException {
        try {
            return running.getMoreResults();
        } catch (java.sql.SQLFeatureNotSupportedException lacking) {
            return false;
        }
    }

    private void query(String sql, int mostRows, int fetchSize) throws SQLException {
        // PostgreSQL's driver reads all the rows at once outside a transaction.
        if (fetchSize != 0 && connection.getAutoCommit() && connection.getMetaData().supportsTransactions()) {
            connection.setAutoCommit(false);
            isReading = true;
        }
        statement = connection.createStatement();
        if (mostRows > 0) {
            statement.setMaxRows(mostRows);
        }
        if (fetchSize != 0) {
            statement.setFetchSize(mostRows > 0 ? Math.min(mostRows, fetchSize) : fetchSize);
        }
        boolean hasRows = statement.execute(sql);
        boolean hasMany = orElse(false, connection.getMetaData()::supportsMultipleResultSets);
        while (!hasRows && hasMany && statement.getUpdateCount() != -1) {
            hasRows = moreResults(statement);
        }
        rows = hasRows ? statement.getResultSet() : null;
    }

    /** A driver that cannot describe a query has to start it. */
    private ResultSetMetaData prepared(String sql) throws SQLException {
        PreparedStatement query = connection.prepareStatement(sql);
        statement = query;
        ResultSetMetaData columns = orElse(null, query::getMetaData);
        if (columns != null && columns.getColumnCount() > 0) {
            return columns;
        }
        endStatement(true);
        query(sql, 1, 0);
        return rows == null ? null : rows.getMetaData();
    }

    private static void describe(ResultSetMetaData columns, Frame answer) throws SQLException {
        for (int index = 1; columns != null && index <= columns.getColumnCount(); index++) {
            int column = index;
            answer.text(columns.getColumnLabel(column)).number(columns.getColumnType(column)).text(columns.getColumnTypeName(column));
            answer.number(orElse(0, () -> columns.getPrecision(column))).number(orElse(0, () -> columns.getScale(column)));
        }
    }

    private ResultSet catalog(String what, String catalog, String schema, String table) throws SQLException {
        DatabaseMetaData about = connection.getMetaData();
        switch (what) {
            case "catalogs":
                return about.getCatalogs();
            case "schemas":
                return about.getSchemas();
            case "tables":
                return about.getTables(catalog, schema, table, null);
            case "columns":
                return about.getColumns(catalog, schema, table, "%");
            case "keys":
                return about.getPrimaryKeys(catalog, schema, table);
            case "references":
                return about.getExportedKeys(catalog, schema, table);
            default:
                return about.getTypeInfo();
        }
    }

    /** The rows, and then whether there may be more. With no rows left to read it says no. */
    private void fetch(byte[] letters, Frame answer) throws SQLException {
        if (cells == null) {
            cells = new Cells(letters);
        }
        boolean hasMore = rows != null;
        for (int count = 0; hasMore && count < BATCH_ROWS && answer.size() < BATCH_BYTES; count++) {
            hasMore = rows.next();
            if (hasMore) {
                cells.read(rows, answer);
            }
        }
        if (!hasMore) {
            endStatement(true);
        }
        answer.flag(hasMore);
    }

    /** Gives each row's count. Where those must be known and a batch does not tell them, its rows go one by one. */
    private void write(ByteBuffer request, Frame answer) throws SQLException {
        PreparedStatement writing = connection.prepareStatement(Frame.text(request));
        statement = writing;
        boolean needsCounts = request.get() != 0;
        byte[] letters = Frame.bytes(request);
        int[] types = new int[letters.length];
        for (int index = 0; index < types.length; index++) {
            types[index] = (int) request.getLong();
        }
        Cells parameters = new Cells(letters);
        ByteBuffer again = request.duplicate();
        while (request.hasRemaining()) {
            parameters.write(request, writing, types);
            writing.addBatch();
        }
        int[] counts = writing.executeBatch();
        boolean repeats = needsCounts && java.util.Arrays.stream(counts).anyMatch(count -> count < 0);
        for (int count : counts) {
            if (repeats) {
                parameters.write(again, writing, types);
            }
            answer.number(repeats ? writing.executeUpdate() : count);
        }
    }
}
