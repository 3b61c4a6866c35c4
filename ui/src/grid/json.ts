export const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
const MAX_INDENT = 40;

/** A JSON object or array laid out on lines, or null. Its tokens stay as they are: parsing would round numbers. */
export function indentJson(text: string): string | null {
  if (!/^\s*[{[]/.test(text)) return null;
  try {
    JSON.parse(text);
  } catch {
    return null;
  }
  let depth = 0;
  const line = (change: number) => `\n${"  ".repeat(Math.min((depth += change), MAX_INDENT))}`;
  const spaced = (token: string) => {
    if (token === "{" || token === "[") return token + line(1);
    if (token === "}" || token === "]") return line(-1) + token;
    return token === "," ? token + line(0) : token === ":" ? ": " : token;
  };
  return (text.match(JSON_TOKEN) ?? []).map(spaced).join("");
}
