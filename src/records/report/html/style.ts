import { Markup } from './markup.ts';

export const STYLE: Markup = new Markup(`
:root { color-scheme: light dark; --text: #1f2328; --muted: #59636e; --page: #fff; --panel: #f6f8fa; --rule: #d1d9e0;
  --pass: #1a7f37; --fail: #cf222e; --skip: #9a6700; --line: #0969da }
@media (prefers-color-scheme: dark) { :root { --text: #e6edf3; --muted: #9198a1; --page: #0d1117; --panel: #151b23;
  --rule: #3d444d; --pass: #3fb950; --fail: #f85149; --skip: #d29922; --line: #4493f8 } }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 24px 16px 48px; max-width: 1120px; font: 15px/1.5 system-ui, sans-serif; color: var(--text);
  background: var(--page); overflow-wrap: anywhere }
h1 { margin: 0; font-size: 26px } h2 { margin: 32px 0 8px; font-size: 19px } h3 { margin: 0 0 4px; font-size: 15px }
p, ul { margin: 4px 0 } ul { padding-left: 20px }
header, article, figure, .change { margin: 0; padding: 12px 16px; border: 1px solid var(--rule); border-radius: 8px; min-width: 0 }
header { border-left: 6px solid var(--pass); background: var(--panel) } header.red { border-left-color: var(--fail) }
article + article { margin-top: 12px }
pre { margin: 4px 0; padding: 8px 12px; max-height: 320px; overflow: auto; font-size: 13px; white-space: pre-wrap;
  background: var(--panel); border-radius: 6px }
img { max-width: 100%; border: 1px solid var(--rule) }
summary { cursor: pointer; color: var(--muted) }
.muted { color: var(--muted) } .pass { color: var(--pass) } .fail { color: var(--fail) } .skip { color: var(--skip) }
.name { font-weight: 600 } a { color: var(--line) }
.cards { display: grid; gap: 12px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 330px), 1fr)) }
.changes { grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr)) }
.grid { overflow-x: auto; direction: rtl; width: fit-content; max-width: 100% }
table { direction: ltr; border-collapse: separate; border-spacing: 2px; font-size: 13px }
th { font-weight: 400; text-align: left }
tbody th, thead td { position: sticky; left: 0; z-index: 1; min-width: 120px; max-width: min(40vw, 360px); width: max-content; padding-right: 8px;
  background: var(--page) }
thead th span { writing-mode: vertical-rl; rotate: 180deg; font-size: 11px; color: var(--muted); white-space: nowrap }
tbody td { min-width: 22px; height: 22px; text-align: center; border-radius: 4px; background: var(--panel) }
tbody td[class] { background: color-mix(in srgb, currentColor 20%, var(--page)); font-weight: 700 }
figcaption b { font-size: 22px } figure p { font-size: 13px }
svg { display: block; width: 100%; max-width: 480px } svg text { font-size: 11px; fill: var(--muted) }
.rule { stroke: var(--rule) } .floor { stroke: var(--fail); stroke-width: 1.5; stroke-dasharray: 5 4 }
polyline { fill: none; stroke: var(--line); stroke-width: 2 } circle { fill: var(--line) }
`);
