/** ARFF as Weka reads it (https://waikato.github.io/weka-wiki/formats_and_processing/arff_stable/), and KEEL's variant. */

const TOKEN = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|[{},]|%.*|[^\s{},'"][^\s{},]*|\S/gs;
const ESCAPES = new Map(Object.entries({ n: "\n", r: "\r", t: "\t" }));

/** A line's words, quoted strings, braces and commas, without its comment. A quote that is never closed stands alone. */
export function tokensOf(line: string): string[] {
  const tokens: string[] = [];
  for (const [token] of line.matchAll(TOKEN)) {
    if (token[0] === "%") break;
    tokens.push(token);
    if (token === "'" || token === '"') break;
  }
  return tokens;
}

export function unquote(token: string): string {
  if (token[0] !== "'" && token[0] !== '"') return token;
  return token.slice(1, -1).replace(/\\(.)/gs, (_, escaped) => ESCAPES.get(escaped) ?? escaped);
}

export function quote(text: string): string {
  if (/^[^\s{},'"%?\\]+$/.test(text)) return text;
  return `'${text.replace(/['\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}'`;
}

/** Cuts tokens at their commas. */
export function betweenCommas(tokens: string[]): string[][] {
  const groups: string[][] = [[]];
  for (const token of tokens) {
    if (token === ",") groups.push([]);
    else groups[groups.length - 1].push(token);
  }
  return groups;
}
