/** Runs in the browser, from its source text, so it may use nothing outside itself. */
export function sortOnClick(event: MouseEvent): void {
  const head = (event.target as Element).closest("th:has(button)") as HTMLTableCellElement | null;
  const body = head?.closest("table")?.tBodies[0];
  if (!head || !body) return;
  const direction = head.ariaSort === "ascending" ? -1 : 1;
  for (const other of head.parentElement?.children ?? []) other.ariaSort = null;
  head.ariaSort = direction > 0 ? "ascending" : "descending";
  const entries = Array.from(body.rows, (row) => {
    const cell = row.cells[head.cellIndex];
    const text = cell.dataset.order ?? cell.textContent;
    const figure = /\d/.test(text) ? Number(text.replace(/,(?=\d{3}\b)|%$/g, "")) : Number.NaN;
    return { row, text, figure, isText: Number.isNaN(figure) };
  });
  // Figures come before text in either direction, so that gaps stay at the end.
  entries.sort(
    (a, b) => +a.isText - +b.isText || direction * (a.isText ? a.text.localeCompare(b.text) : a.figure - b.figure),
  );
  body.replaceChildren(...entries.map(({ row }) => row));
}
