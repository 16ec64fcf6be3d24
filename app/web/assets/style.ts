/** A tone's class sets `--tone` and `--wash`, which whatever carries the class then draws with. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f6f9, #0e0f14); --card: light-dark(#fff, #181a22); --well: light-dark(#ededf3, #242733);
  --ink: light-dark(#191a24, #e9eaf1); --muted: light-dark(#585b6e, #a3a7ba); --line: light-dark(#dfe0e8, #2e3140);
  --accent: light-dark(#4a40dc, #a5a8ff);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif;
}
[data-theme=light] { color-scheme: light }
[data-theme=dark] { color-scheme: dark }
.good { --tone: light-dark(#11713f, #5bd18f); --wash: light-dark(#dff5e7, #14301f) }
.busy { --tone: var(--accent); --wash: light-dark(#e9e8fd, #24244d) }
.warn { --tone: light-dark(#8a5200, #f2b950); --wash: light-dark(#fdefd0, #382a0f) }
.bad, .danger { --tone: light-dark(#b8232b, #ff8f8f); --wash: light-dark(#fde5e5, #40191c) }
.idle { --tone: var(--muted); --wash: var(--well) }

* { box-sizing: border-box; margin: 0; min-width: 0 }
[hidden] { display: none !important }
body { background: var(--page); color: var(--ink); overflow-wrap: anywhere }
h1 { font-size: 1.55rem; line-height: 1.25; letter-spacing: -.02em }
h2 { font-size: 1.05rem; letter-spacing: -.01em }
h3 { font-size: .95rem; font-weight: 600 }
a { color: var(--accent); text-underline-offset: 2px; text-decoration-thickness: 1px }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
code, pre { font: .87em/1.5 ui-monospace, "SF Mono", Consolas, monospace; background: var(--well); border-radius: 5px }
code { padding: .1em .35em }
pre { padding: .7rem; white-space: pre-wrap }
summary { cursor: pointer }
.muted, .facts, .reason, .said, .empty, dt, caption, .timeline time { color: var(--muted) }
.skip { position: absolute; top: -4rem; left: 1rem; padding: .6rem 1rem; background: var(--card); z-index: 2 }
.skip:focus { top: .5rem }

.top { background: var(--card); border-bottom: 1px solid var(--line) }
.top > div, main { max-width: 1160px; margin: auto; padding: 0 20px }
.top > div { display: flex; flex-wrap: wrap; align-items: center; gap: .3rem .6rem; padding-block: .6rem }
.brand { display: flex; align-items: center; gap: .5rem; margin-right: 1rem; color: inherit; font-weight: 700; font-size: 1.1rem; text-decoration: none }
nav { display: flex; gap: .2rem }
nav a { padding: .4rem .75rem; border-radius: 7px; color: var(--muted); font-weight: 500; text-decoration: none; white-space: nowrap }
nav a:hover, nav a:not([aria-current=false]) { background: var(--well); color: var(--ink) }
.filters { margin-block: -.6rem }
.paging { display: grid; grid-template-columns: 1fr auto 1fr; align-items: center; justify-items: start }
.paging > :last-child { justify-self: end }
.paging a { color: var(--ink) }
#live { margin-left: auto; font-size: .85rem; color: var(--muted) }
#live:not(:empty)::before, .legend span::before { content: ""; display: inline-block; width: 8px; height: 8px; margin-right: 6px; border-radius: 50%; background: var(--tone) }
.login { font-weight: 500 }
main { display: grid; gap: 1.6rem; padding-block: 1.6rem 4rem }
main:focus-visible { outline: none }
main.alone { max-width: min(27rem, 92vw); margin-top: 18vh; padding: 2rem; gap: 1rem; justify-items: start }
.notices, .stack { display: grid; gap: .6rem }
.notices:empty, .facts:empty { display: none }
.notice { padding: .7rem 1rem; border: 1px solid var(--tone); border-radius: 10px; background: var(--wash) }
.notice a { color: inherit }

.heading, .row { display: flex; flex-wrap: wrap; align-items: center; gap: .3rem .6rem }
.heading { justify-content: space-between; column-gap: 1rem }
main > .heading { row-gap: .7rem }
section > .heading { margin-bottom: .6rem }
section > .heading > a { font-size: .9rem }
.card { padding: 1rem; border: 1px solid var(--line); border-radius: 10px; background: var(--card) }
.empty { padding: 1.4rem; text-align: center }
.scroll { overflow-x: auto }
.pair, .columns, .columns > div { display: grid; gap: 1.6rem 1rem; align-items: start; align-content: start }
.pair { grid-template-columns: 1fr 1fr }
.columns { grid-template-columns: 3fr 2fr; column-gap: 1.6rem }
.count, .badge { padding: .1rem .55rem; border-radius: 1rem; font-size: .8rem; font-weight: 600; white-space: nowrap }
.count { background: var(--well); color: var(--muted); vertical-align: 1px }
.badge { background: var(--wash); color: var(--tone); flex: none }
.title { color: inherit; font-weight: 600; text-decoration: none }
.title:hover { color: var(--accent); text-decoration: underline }
.facts { display: flex; flex-wrap: wrap; gap: 0 .45rem; font-size: .85rem }
.facts > span:not(:last-child)::after { content: "·"; margin-left: .45rem }
.facts a { color: inherit }
.reason, .said, .remedy, .members, .method, .rows summary { font-size: .92rem }
.brief { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 4; overflow: hidden }
samp { font: inherit; color: var(--ink) }
.rows .facts + details { margin-top: .3rem }
.members { padding: .3rem 0 0 1.2rem; line-height: 1.9 }
.said { white-space: pre-line }
.prose > * + * { margin-top: .4rem }
.prose ul, .prose ol, blockquote { padding-left: 1.3rem }

search input { width: 14rem; padding: .42rem .7rem; border: 1px solid var(--muted); border-radius: 7px; background: var(--card); color: inherit; font: inherit }
::placeholder { color: var(--muted) }
button, .button, select { display: inline-block; padding: .42rem .85rem; border: 1px solid var(--line); border-radius: 7px; background: var(--card); color: inherit; font: inherit; font-weight: 500; text-decoration: none; white-space: nowrap; cursor: pointer; flex: none; max-width: 100% }
button:hover, .button:hover { border-color: var(--muted) }
.quiet { padding-inline: .55rem; border-color: transparent; color: var(--muted) }
.primary, .primary:hover { border-color: #4f46e5; background: #4f46e5; color: #fff }
.primary:hover { background: #4338ca }
.danger { color: var(--tone) }
.danger.solid { border-color: #b8232b; background: #b8232b; color: #fff }
form[action="/controls"] { position: relative; margin-left: auto }
.confirm > div { position: absolute; top: calc(100% + .4rem); right: 0; z-index: 1; width: 18rem; display: grid; gap: .7rem; box-shadow: 0 8px 28px #0004 }

.rows, .cards, .timeline { padding: 0; list-style: none }
.rows > li, .standing { display: flex; align-items: center; gap: .6rem 1rem; padding: .75rem 1rem }
.rows > li + li { border-top: 1px solid var(--line) }
.rows > li > div, .rows > li > details, .standing > div { flex: 1 }
.rows > li:first-child { border-radius: 9px 9px 0 0 }
.rows > li:last-child { border-end-start-radius: 9px }
.flagged { box-shadow: inset 3px 0 var(--tone) }
.standing { padding: 1rem 1.2rem }
.standing h2 { margin-top: .7rem; font-size: .85rem; color: var(--muted) }
.marked > li { align-items: start; gap: .7rem; padding-block: .65rem }
.marked .prose, .marked li p:not(.facts), .timeline li { font-size: .92rem }
h1 + p, .row:has(> h1) + p { margin-top: .3rem }
.finding, .marked .prose + .said, .finding + .facts, .said + .facts { margin-top: .3rem }
.marked pre { margin-top: .5rem }
.mark { flex: none; width: 22px; height: 22px; border-radius: 50%; background: var(--wash); color: var(--tone); font-size: 13px; font-weight: 700; line-height: 22px; text-align: center }
.mark.ahead { border: 1px dashed var(--muted); background: none }
.marked > .files { flex-wrap: wrap; align-items: end; padding: 0 1rem .75rem 3.05rem; border: 0; font-size: .85rem }
.files img { display: block; height: 110px; max-width: 220px; object-fit: cover; object-position: top left; border: 1px solid var(--line); border-radius: 6px }

.board { display: grid; grid-template-columns: repeat(auto-fit, minmax(230px, 1fr)); gap: .7rem; align-items: start }
.board > div { padding: .5rem; border-radius: 12px; background: var(--well) }
.board h3 { display: flex; justify-content: space-between; align-items: center; padding: .1rem .3rem .5rem; font-size: .87rem }
.board .count { background: var(--card) }
.cards, .cards > .card { display: grid; gap: .45rem }
.cards { grid-template-columns: repeat(auto-fill, minmax(210px, 1fr)) }
.cards > .card { padding: .7rem; border-radius: 8px }
.cards .title { line-height: 1.3 }
.beside { color: var(--accent); font-size: .85rem }
.cards .reason { -webkit-line-clamp: 3; font-size: .85rem; line-height: 1.4 }
.cards .facts { font-size: .8rem }
.progress { display: flex; gap: 2px }
.progress i { flex: 1; height: 5px; border-radius: 3px; background: var(--tone, var(--line)) }

.queue { display: grid; gap: .7rem }
.queue p { font-size: .92rem }
.train { padding: .6rem .7rem .7rem; border: 1px solid var(--tone); border-radius: 10px; background: var(--wash) }
.cars { display: flex; flex-wrap: wrap; gap: .4rem; margin-top: .4rem; padding: 0; list-style: none; counter-reset: car }
.cars li { padding: .35rem .7rem; border: 1px solid var(--line); border-radius: 7px; background: var(--card); font-size: .9rem }
.cars li::before { counter-increment: car; content: counter(car) ". "; color: var(--muted) }
.cars [aria-current=true] { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent) }

.timeline li { position: relative; padding: 0 0 .9rem 1.4rem }
.timeline li::before { content: ""; position: absolute; left: 0; top: 6px; z-index: 1; width: 10px; height: 10px; border-radius: 50%; background: var(--tone) }
.timeline li:not(:last-child)::after { content: ""; position: absolute; left: 4px; top: 20px; bottom: -2px; width: 2px; background: var(--line) }
.timeline time { font-size: .8rem; font-variant-numeric: tabular-nums }
.timeline .prose, .timeline li > p { color: var(--muted) }
dl.card { display: grid; grid-template-columns: max-content 1fr; gap: .35rem 1.4rem }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 1rem }
.figures > div { display: grid; grid-row: span 3; grid-template-rows: subgrid; gap: 0 }
.figures dt { font-size: .85rem }
.figures dd { font-size: 1.55rem; font-weight: 650; letter-spacing: -.02em }
.figures .note { color: var(--muted); font-size: .82rem; font-weight: 400; letter-spacing: 0 }
.tally { flex: none; color: var(--muted); font-size: .82rem; text-align: right }
.tally b { display: block; color: var(--ink); font-size: 1.1rem }
.split svg { display: block; margin-bottom: .6rem; border-radius: 7px }
.split td { white-space: nowrap }
.split caption { padding: .4rem .4rem 0; text-align: left }
.method { padding-left: 2rem; color: var(--muted) }
.method li + li { margin-top: .3rem }
table { width: 100%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .35rem .4rem; text-align: right; overflow-wrap: normal }
tr > :first-child, .prose td { text-align: left }
tr + tr { border-top: 1px solid var(--line) }
th { font-weight: 500 }
th[scope=col] { color: var(--muted); font-size: .82rem }
th[scope=col]::first-letter { text-transform: uppercase }
caption { caption-side: bottom; font-size: .82rem }

svg text { fill: var(--ink); font-size: 12.5px }
.chart rect, .share rect, .split rect, marker path { fill: var(--tone) }
.chart line { stroke: var(--line) }
.chart text { fill: var(--muted); font-size: 11px }
.chart summary, .legend { color: var(--muted); font-size: .85rem }
p.legend { display: flex; gap: .9rem }
.legend b { color: var(--ink) }
.graph { display: block; margin: auto }
.pipeline svg { max-width: 100% }
.pipeline .narrow { display: none }
.graph line, .edge { fill: none; stroke: var(--line); stroke-width: 2; stroke-linecap: round }
.graph .reached, .graph .edge { stroke: var(--muted); stroke-width: 1.3 }
.step circle, .box rect { fill: var(--wash); stroke: var(--tone); stroke-width: 1.3 }
.step text { text-anchor: middle }
.step .sign { fill: var(--tone); font-size: 14px; font-weight: 700 }
.step.ahead circle { fill: none; stroke: var(--muted); stroke-dasharray: 3 4 }
.step.ahead text { fill: var(--muted) }
.step.current circle { fill: var(--tone); stroke: var(--wash); stroke-width: 9; paint-order: stroke }
.step.current .sign { fill: var(--card) }
.step.current text, .box text { font-weight: 600 }
.box.current rect, a:hover .box rect { stroke-width: 3 }
.box .state, .return text { fill: var(--tone); font-size: 12px; font-weight: 500 }
.return path { fill: none; stroke: var(--tone); stroke-width: 1.3 }

@media (max-width: 940px) { .pipeline .wide { display: none } .pipeline .narrow { display: block } }
@media (max-width: 800px) { .pair, .columns { grid-template-columns: 1fr } }
@media (max-width: 560px) {
  .top > div, main { padding-inline: 12px }
  .top nav { order: 1; width: 100% }
  .top nav a { flex: auto; padding-inline: .2rem; text-align: center; font-size: .92rem }
  .filters a { padding-inline: .6rem }
  .heading > .row:has(search), search { width: 100% }
  search input { flex: 1 }
  .login, .share { display: none }
  .figures > :last-child:nth-child(odd) { grid-column: 1 / -1 }
  .flagged { flex-wrap: wrap }
  li.flagged > div, .standing > div { flex-basis: 100% !important }
  button, .button, search input, select, nav a { padding-block: .6rem }
}
`;
