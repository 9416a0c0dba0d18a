// Sets the outline of a document. Its text arrives as JSON strings, which typst never parses as markup.
#let data = json(bytes(sys.inputs.data))
#let doc = data.document
#let (ink, muted, rule, accent) = ("ink", "muted", "rule", "accent").map(name => rgb(data.colors.at(name)))
// Every length is in this unit, which shrinks to meet a page limit.
#let u = data.scale * 1pt
#let gap = if doc.compact { 9 * u } else { 13 * u }
#let label-text(words, size: 9.5 * u) = text(size, fill: accent, weight: 600, tracking: 0.06em, smallcaps(all: true, words))

#set document(title: doc.title, date: none)
#set text(
  font: ("Libertinus Serif", "DejaVu Sans"), size: if doc.compact { 10 * u } else { 10.5 * u },
  fill: ink, lang: "en", region: "gb", number-type: "lining",
  // Quotes, hyphens and letters stay as they were typed, and can be searched for.
  hyphenate: false, ligatures: false,
)
#set par(leading: if doc.compact { 0.55em } else { 0.66em }, spacing: if doc.compact { 0.85em } else { 1.1em })
#set list(marker: text(fill: accent)[•], body-indent: 0.6em, spacing: if doc.compact { 0.7em } else { 0.85em })
#set enum(body-indent: 0.6em, spacing: 0.85em)
#set page(
  paper: "a4",
  margin: (
    x: (210mm - data.width * 1pt) / 2,
    top: if doc.compact { 14mm } else { 22mm },
    bottom: if doc.compact { 17mm } else { 24mm },
  ),
  footer: context {
    set text(8pt, fill: muted)
    let words = if doc.footer != "" { doc.footer } else { doc.kind }
    grid(columns: (1fr, auto), column-gutter: 2em, words, counter(page).display("1 / 1", both: true))
  },
)

// A line may break at a space too thin to see, which leaves no mark in copied text.
#let breakable(word) = word.text.matches(regex(data.word_piece)).map(m => m.text).join(h(0.001pt))
#show regex("[!-~]{40,}"): breakable

#show regex(data.p_value): box

#show heading: set block(sticky: true)
#show heading.where(level: 1): it => if doc.compact {
  block(above: 15 * u, below: 7 * u, text(12 * u, fill: accent, weight: 600, it.body))
} else {
  block(
    above: 26 * u, below: 11 * u, width: 100%, inset: (top: 8 * u), stroke: (top: 0.5pt + rule),
    text(15 * u, fill: accent, weight: 600, it.body),
  )
}
#show heading.where(level: 2): it => block(
  above: gap + 4 * u, below: 0.62 * gap, text(if doc.compact { 10.5 * u } else { 12 * u }, weight: 600, it.body),
)

#let mark(tone) = text(font: "DejaVu Sans", weight: "bold", size: 0.8em, data.tones.at(tone).symbol)

#let spans(parts) = for part in parts {
  if part.type == "strong" { strong(part.text) }
  else if part.type == "link" { link(label(part.id), text(fill: accent, part.text)) }
  else if part.type == "status" {
    let tone = data.tones.at(part.tone)
    text(fill: rgb(tone.color), weight: 600, { if tone.symbol != "" [#mark(part.tone)~]; part.text })
  } else { part.text }
}

#let caption(node) = {
  set text(9 * u)
  set par(leading: 0.5em)
  if node.number > 0 { text(fill: accent, weight: "bold")[#node.kind #node.number.]; h(0.5em) }
  if node.type == "table" { text(weight: 600, node.caption) } else { node.caption }
}

#let note(body) = { set par(leading: 0.5em); text(8.5 * u, fill: muted, body) }

#let callout(node) = {
  let tone = data.tones.at(node.tone)
  let words = {
    set par(spacing: 0.8em)
    block(sticky: true, par(leading: 0.45em, text(12.5 * u, fill: rgb(tone.color), weight: 600, node.title)))
    for paragraph in node.paragraphs { par(spans(paragraph)) }
  }
  let badge = move(dy: -2.5 * u, circle(
    radius: 6.5 * u, fill: rgb(tone.color), inset: 0pt, align(center + horizon, text(10 * u, fill: white, mark(node.tone))),
  ))
  block(
    width: 100%, above: gap, below: gap, inset: (x: 11 * u, y: 0.4 * gap + 6 * u),
    breakable: node.paragraphs.len() > 6, fill: rgb(tone.wash), stroke: (top: 1.2pt + rgb(tone.color)),
    if tone.symbol == "" { words } else { grid(columns: (20 * u, 1fr), badge, words) },
  )
}

#let key-figures(node) = block(above: gap + 3 * u, below: gap + 3 * u, breakable: false, layout(room => {
  let number(entry, size) = text(size, fill: accent, weight: 600, entry.value)
  let widest = calc.max(1pt, ..node.entries.map(entry => measure(number(entry, 22 * u)).width))
  let size = 22 * u * calc.clamp((room.width / node.entries.len() - 20 * u) / widest, 0.55, 1)
  grid(
    columns: (1fr,) * node.entries.len(),
    inset: (x, _) => (left: if x > 0 { 10 * u } else { 0pt }, right: 8 * u, y: 2 * u),
    stroke: (x, _) => if x > 0 { (left: 0.5pt + rule) },
    ..node.entries.map(entry => stack(
      spacing: 6 * u, number(entry, size), par(leading: 0.45em, text(9 * u, fill: muted, entry.caption)),
    )),
  )
}))

#let table-part(node, part) = {
  let size = calc.max(6.5pt, 9 * u * node.scale)
  set text(size, number-width: "tabular")
  set par(leading: 0.45em)
  show regex(data.interval): it => { if node.stacked { linebreak() }; box(it) }
  show regex("[!-~]{" + str(data.longest_word + 1) + ",}"): breakable
  let count = part.columns.len()
  let pad = if doc.compact { 0.36em } else { 0.45em }
  let side(x) = (l: left, r: right).at(node.align.at(part.columns.at(x)))
  table(
    columns: part.shares.map(share => share * 1fr),
    align: (x, y) => side(x) + if y == 0 { bottom } else { top },
    inset: (x, y) => (
      left: if x == 0 { 0pt } else if side(x - 1) == right and side(x) == left { 1em } else { 0.5em },
      right: if x < count - 1 { 0.5em } else { 0pt },
      y: if y == 0 { pad + 0.12em } else { pad },
    ),
    stroke: (_, y) => if y == 0 { (top: 0.9pt + ink, bottom: 0.5pt + ink) } else if y > 1 { (top: 0.25pt + rule) },
    table.header(..part.columns.map(i => text(weight: 600, node.header.at(i)))),
    ..for row in node.rows {
      if type(row) == str {
        let words = text(fill: accent, weight: 600, row)
        // As a header, a group's name is never left at the foot of a page, and is repeated on the next.
        (table.header(level: 2, table.cell(colspan: count, align: left, inset: (top: 2 * pad), words)),)
      } else {
        part.columns.map(i => table.cell(breakable: false, spans(row.at(i))))
      }
    },
    table.hline(stroke: 0.9pt + ink),
  )
}

#let tabular(node) = for (i, part) in node.parts.enumerate() {
  block(above: gap + 3 * u, below: gap + 3 * u, breakable: not node.unbroken, {
    if node.caption != "" {
      block(sticky: true, below: 6 * u, caption(node + if i > 0 { (caption: "Continued") } else { (:) }))
    }
    table-part(node, part)
    if node.footnote != () and i == node.parts.len() - 1 { block(above: 6 * u, note(spans(node.footnote))) }
  })
}

#let picture(node) = block(above: gap, below: gap + 2 * u, breakable: false, width: 100%, {
  let drawing = image(bytes(node.svg), format: "svg", alt: node.alt, width: node.points * u)
  if node.caption_beside {
    grid(columns: (auto, 1fr), column-gutter: data.gutter * 1pt, drawing, pad(top: 4 * u, caption(node)))
  } else {
    align(center, drawing)
    if node.caption != "" { block(above: 5 * u, caption(node)) }
  }
})

#let blocks(nodes) = for node in nodes {
  if node.type == "heading" [#heading(level: node.level, node.text)#label(node.id)]
  else if node.type == "paragraph" {
    let words = spans(node.text)
    if node.style == "note" { block(note(words)) }
    else if node.style == "quote" {
      block(above: gap, below: gap, inset: (left: 10 * u, y: 3 * u), stroke: (left: 1.5pt + rule), words)
    } else { par(words) }
  }
  else if node.type == "bullets" { (if node.numbered { enum } else { list })(..node.entries.map(e => [#spans(e)])) }
  else if node.type == "callout" { callout(node) }
  else if node.type == "key_figures" { key-figures(node) }
  else if node.type == "table" { tabular(node) }
  else if node.type == "figure" { picture(node) }
  else if node.type == "columns" {
    block(above: gap + 4 * u, below: gap + 2 * u, grid(
      columns: (1fr,) * node.columns.len(), column-gutter: data.gutter * 1pt,
      ..node.columns.map(column => [#blocks(column)]),
    ))
  }
}

#block(width: 100%, stroke: (top: 2.5pt + accent), inset: (top: 9 * u), below: gap + 5 * u, {
  set par(leading: 0.4em, spacing: if doc.compact { 8 * u } else { 12 * u })
  if doc.kind != "" { par(label-text(doc.kind, size: 11 * u)) }
  par(leading: if doc.compact { 0.75em } else { 0.8em }, text(if doc.compact { 20 * u } else { 25 * u }, weight: 600, doc.title))
  if doc.subtitle != "" { par(leading: 0.5em, text(if doc.compact { 10.5 * u } else { 12 * u }, fill: muted, doc.subtitle)) }
})

#if doc.contents != () {
  let entries = doc.contents.map(section => context link(label(section.id), block(spacing: 0.7em, {
    section.text
    box(width: 1fr, inset: (x: 0.4em), text(fill: rule, repeat(gap: 0.2em)[.]))
    str(locate(label(section.id)).page())
  })))
  set text(9.5 * u)
  block(below: 8 * u, label-text("Contents"))
  grid(columns: (1fr, 1fr), column-gutter: 24pt, ..entries.chunks(calc.ceil(entries.len() / 2)).map(array.join))
}

#blocks(doc.blocks)
#context [#metadata(counter(page).final().first())<pages>]
