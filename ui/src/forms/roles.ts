// Which role each column has, given three or more lists of names.

/** The place of its list. */
export type Role = number;
export type Lists = [first: string[], second: string[], third: string[], ...more: string[][]];

/** The column that a name stands for: case only counts where it tells columns apart. */
export function resolve(name: string, columns: string[]): string {
  if (columns.includes(name)) return name;
  return columns.find((column) => column.toLowerCase() === name.toLowerCase()) ?? name;
}

/** The listed names in their order, then the unlisted columns. */
export function rolesOf(lists: Lists, columns: string[]): Map<string, Role> {
  const roles = new Map<string, Role>();
  const give = (name: string, role: Role) => roles.set(name, roles.get(name) ?? role);
  for (const [role, list] of lists.entries()) for (const name of list) give(resolve(name, columns), role);
  for (const name of columns) give(name, lists[1].length === 0 ? 1 : 2);
  return roles;
}

/** The lists after one name gets a role, or is removed. `open`: there may be more columns than these. */
export function withRole(lists: Lists, columns: string[], open: boolean, name: string, role: Role | null): Lists {
  const roles = rolesOf(lists, columns);
  roles.delete(name);
  if (role !== null) roles.set(name, role);
  const having = (wanted: Role) => [...roles.keys()].filter((each) => roles.get(each) === wanted);
  // Omitting the second list must neither drop a name from view nor give its role to columns that are unknown.
  const needed = lists[1].length > 0 && (open || having(1).some((each) => !columns.includes(each)));
  return [having(0), needed ? having(1) : [], having(2), ...lists.slice(3).map((_, at) => having(at + 3))];
}
