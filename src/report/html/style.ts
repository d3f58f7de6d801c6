/** The Okabe–Ito colours, which readers with any colour vision can tell apart. */
export const PALETTE = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c", "#b8a800"];
export const FLAGGED = PALETTE[0];
export const PASSED = "#9fb3c4";

export const STYLE = `
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5b6675; --line: #dfe3e9; --page: #f5f6f8; --card: #fff; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ee; --faint: #a3adbb; --line: #343c48; --page: #12161c; --card: #1b212a; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 1180px; padding: 28px 16px 64px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; }
h1 { margin: 0; font-size: 26px; line-height: 1.25; }
h2 { margin: 36px 0 4px; font-size: 19px; }
h1, p, figcaption, .notices, .legend { overflow-wrap: anywhere; }
p { margin: 4px 0 12px; max-width: 100ch; color: var(--faint); }
summary { margin: 8px 0; cursor: pointer; }
.tile, figure, .scroll { background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.tiles, .panels { display: grid; gap: 12px; margin: 12px 0; }
.tiles { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
.panels { grid-template-columns: repeat(auto-fill, minmax(min(320px, 100%), 1fr)); }
.tile { padding: 12px 16px; color: var(--faint); font-size: 13px; }
.tile b { display: block; color: var(--ink); font-size: 28px; line-height: 1.25; }
.tile:first-child b { color: ${FLAGGED}; }
figure { margin: 0; padding: 12px; }
figcaption { margin-bottom: 4px; font-size: 14px; font-weight: 600; }
figcaption small { display: block; color: var(--faint); font-size: 12px; font-weight: 400; }
figure svg { --plot-background: var(--card); width: 100%; overflow: visible; font-size: 11px; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; font-size: 13px; }
.legend i { display: inline-block; width: 11px; height: 11px; margin-right: 6px; border-radius: 3px; }
.notices { margin: 12px 0; padding: 10px 16px 10px 32px; border-left: 4px solid #e69f00; background: #e69f001f; font-size: 14px; }
.scroll { width: fit-content; max-width: 100%; max-height: 720px; margin: 12px 0; overflow: auto; }
table { border-collapse: separate; border-spacing: 0; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 12px; text-align: left; white-space: nowrap; }
tr + tr td { border-top: 1px solid var(--line); }
th { position: sticky; top: 0; border-bottom: 2px solid var(--line); background: var(--card); vertical-align: bottom; white-space: pre-line; }
th button { padding: 0; border: 0; background: none; color: inherit; font: inherit; text-align: inherit; white-space: pre; cursor: pointer; }
th button::after { content: " ↕"; opacity: 0.35; }
th[aria-sort="ascending"] button::after { content: " ↑"; opacity: 1; }
th[aria-sort="descending"] button::after { content: " ↓"; opacity: 1; }
.figure { text-align: right; }
.up { background: #0072b229; }
.down { background: #d55e0029; }
.against { color: ${FLAGGED}; }
`;
