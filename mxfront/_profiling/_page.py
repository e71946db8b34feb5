"""A profile as one page, with a flame graph and annotated source. Users' text is only ever text."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from html import escape

from mxfront._profiling import _sources
from mxfront._profiling._attribution import Call
from mxfront._profiling._findings import WHERE, Findings, Split, Table, short

_NARROWEST = 0.0001  # Of the whole run.
_MOST_BOXES = 20_000
_WHOLE_FILE = 500  # Of a longer one, only the lines near a sampled one are shown.
_NEAR = 10
_HUES = {"user": 210, "frontend": 45, "kernels": 135, "array": 300, "indexing": 12, "dispatch": 265}
_OTHER_HUES = (335, 180, 80)
_KIND_HUES = dict(zip(Split._fields, (12, 265, 45, 135, 190), strict=True))
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; margin: 2em; color: #1c1c1c; background: white }
h1 { font-size: 1.4em }
h2 { font-size: 1.1em; margin-top: 1.6em }
h1, h2 { overflow-wrap: anywhere }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .15em 1.6em .15em 0; text-align: left; overflow-wrap: anywhere }
th { border-bottom: 1px solid #888 }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.key, .bar i, #flames div { background: hsl(var(--hue) 75% 80%) }
.key { padding: .15em .6em; margin-right: .3em; white-space: nowrap }
#flames { position: relative; font-size: 12px; --row: 22px }
#flames div {
  position: absolute; height: var(--row); line-height: var(--row); text-indent: 4px;
  overflow: hidden; white-space: nowrap; text-overflow: ellipsis; box-shadow: inset -1px -1px white;
  cursor: zoom-in;
}
#flames div:hover { background: hsl(var(--hue) 75% 65%) }
#flames div.match { background: #a0207a; color: white }
.source { font: 13px/1.3 ui-monospace, monospace }
.source td { padding: 0 1em 0 0; white-space: pre-wrap }
.source .number { white-space: nowrap; color: #555 }
.source tr:target { background: #fff3b0 }
.bar { display: flex; width: 12em; height: 1em }
"""
_SCRIPT = """
const [flames, search, found, reset, source] =
  ["flames", "search", "found", "reset", "source"].map(id => document.getElementById(id));
const boxes = [...flames.children].map(element => {
  const [left, width, depth] = element.dataset.box.split(" ").map(Number);
  return {element, left, width, depth, right: left + width};
});
const ROUNDING = 1e-7;

function zoom(to) {
  for (const box of boxes) {
    const left = Math.max(box.left, to.left), right = Math.min(box.right, to.right);
    box.element.hidden = right - left < ROUNDING;
    box.element.style.left = `${100 * (left - to.left) / to.width}%`;
    box.element.style.width = `${100 * (right - left) / to.width}%`;
    box.element.style.opacity = box.depth < to.depth ? 0.5 : 1;
  }
  reset.disabled = to === boxes[0];
  source.hidden = !to.element.dataset.source;
  source.href = `#${to.element.dataset.source}`;
}

function mark() {
  const wanted = search.value.toLowerCase();
  let share = 0, end = 0;
  // A match within another one adds no time.
  for (const box of [...boxes].sort((a, b) => a.left - b.left)) {
    const [name, where] = box.element.title.toLowerCase().split("\\n");
    const matches = wanted !== "" && (name.includes(wanted) || where.includes(wanted));
    if (box.element.classList.toggle("match", matches) && box.right > end) {
      share += box.right - Math.max(box.left, end);
      end = box.right;
    }
  }
  found.textContent = wanted && `${(100 * share).toFixed(1)}% of the time`;
}

for (const box of boxes) box.element.addEventListener("click", () => zoom(box));
reset.addEventListener("click", () => zoom(boxes[0]));
search.addEventListener("input", mark);
addEventListener("keydown", event => event.key === "Escape" && reset.click());
"""
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; "
    f"script-src 'sha256-{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}'"
)


def render(findings: Findings) -> str:
    """Return the page."""
    title = escape(f"Profile of {findings.program}")
    others = [part for part in findings.shares if part not in _HUES]
    hues = _HUES | {part: _OTHER_HUES[i % len(_OTHER_HUES)] for i, part in enumerate(others)}
    files: dict[str, dict[int, list[Split]]] = defaultdict(lambda: defaultdict(list))
    for line in findings.lines:
        if _sources.lines_of(line.file):
            files[line.file][line.line].append(line.split)
    anchors = {file: f"file{number}" for number, file in enumerate(files)}
    lines = [
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>",
        f"<p>{escape(' '.join(findings.summary()))}</p>",
        f"<p><strong>{escape(findings.verdict())}</strong></p>",
        "<h2>Flame graph</h2>",
        "<p>Callers stand above their callees, and width is time. Click a box to zoom in.</p>",
        '<p><input id="search" type="search" aria-label="Search" placeholder="Function or file">',
        '<button id="reset" disabled>Zoom out</button> <output id="found"></output>',
        '<a id="source" hidden>Go to its source</a></p>',
        _keys({part: hues[part] for part, share in findings.shares.items() if share}),
        _flames(findings.profile.root, hues, anchors),
        *map(_table, findings.tables()),
        *(_source(file, splits, anchors[file]) for file, splits in files.items()),
        f"<script>{_SCRIPT}</script></html>\n",
    ]
    return "\n".join(lines)


def _keys(hues: dict[str, int]) -> str:
    keys = (f'<span class="key" style="--hue:{hue}">{name}</span>' for name, hue in hues.items())
    return f"<p>{' '.join(keys)}</p>"


def _table(table: Table) -> str:
    classes = [' class="number"' if title in table.numeric else "" for title in table.header]
    rows = (
        "".join(f"<{tag}{c}>{escape(cell)}</{tag}>" for c, cell in zip(classes, row, strict=True))
        for tag, row in (("th", table.header), *(("td", row) for row in table.rows))
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _source(file: str, splits: dict[int, list[Split]], anchor: str) -> str:
    lines, rows = _sources.lines_of(file), []
    near = {line + step for line in splits for step in range(-_NEAR, _NEAR + 1)}
    for number, text in enumerate(lines, 1):
        if len(lines) > _WHOLE_FILE and number not in near:
            if number + 1 in near:
                rows.append("<tr><td colspan=3><td>&vellip;</tr>")
            continue
        split = Split(*map(sum, zip(*splits.get(number, ()), strict=True)))
        bars = "".join(
            f'<i style="width:{share:.2%};--hue:{_KIND_HUES[kind]}" '
            f'title="{share:.1%} {WHERE[kind]}"></i>'
            for kind, share in split._asdict().items()
            if share
        )
        rows.append(
            f'<tr id="{anchor}-{number}"><td class="number">{f"{sum(split):.1%}" if bars else ""}'
            f'<td><div class="bar">{bars}</div><td class="number">{number}'
            f"<td>{escape(text.rstrip())}</tr>\n"
        )
    heading = f"<h2>{escape(short(file))}</h2>{_keys(_KIND_HUES)}"
    return f'{heading}<table class="source">{"".join(rows)}</table>'


def _flames(root: Call, hues: dict[str, int], anchors: dict[str, str]) -> str:
    boxes, rows = [], 0
    widest = sorted(_layout(root), key=lambda box: (-box[0].seconds, box[1]))[:_MOST_BOXES]
    for call, depth, left in widest:
        place, share = call.place, call.seconds / root.seconds
        where = f"{short(place.file)}:{place.line}" if place.line else place.file
        details = f"{place.name}\n{where}\n{share:.1%}, {call.seconds:.3f} s with callees"
        source = f"{anchors[place.file]}-{place.line}" if place.file in anchors else ""
        boxes.append(
            f'<div style="left:{left:.3%};width:{share:.3%};top:calc({depth}*var(--row));'
            f'--hue:{hues[call.part]}" data-box="{left:.9f} {share:.9f} {depth}" '
            f'data-source="{source}" title="{escape(details)}">{escape(place.name)}</div>\n'
        )
        rows = max(rows, depth + 1)
    return f'<div id="flames" style="height:calc({rows}*var(--row))">\n{"".join(boxes)}</div>'


def _layout(root: Call) -> Iterator[tuple[Call, int, float]]:
    """Yield each call that is wide enough to see, with its depth and its left edge."""
    pending = [(root, 0, 0.0)] if root.seconds else []
    while pending:
        call, depth, left = box = pending.pop()
        yield box
        for callee in sorted(call.callees.values(), key=lambda each: -each.seconds):
            share = callee.seconds / root.seconds
            if share >= _NARROWEST:
                pending.append((callee, depth + 1, left))
                left += share
