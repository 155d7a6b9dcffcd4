// The API's `where`: "column:value".

export function condition(column, value) {
  return `${column}:${value}`;
}

/** A condition as people read it. A column's name may itself hold a colon. */
export function conditionName(where, columns) {
  const [column = where.split(":")[0]] = Object.keys(columns ?? {})
    .filter((name) => where.startsWith(`${name}:`))
    .sort((a, b) => b.length - a.length);
  return `${column}: ${where.slice(column.length + 1)}`;
}
