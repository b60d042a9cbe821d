#let brief = json(bytes(sys.inputs.brief))
#let (ink, accent, dim, rule, tint, warn) = ("#1c2430", "#17558f", "#59636f", "#d9dee5", "#f1f5f9", "#a85a00").map(rgb)
#let colours = (accent, ..("#d9822b", "#2f9c86", "#9468bd").map(rgb))
#let near = if brief.is_rtl { "right" } else { "left" }  // where a line starts

#set document(title: brief.title.clusters().slice(0, calc.min(200, brief.title.clusters().len())).join(default: ""))
#set page(paper: "a4", margin: (x: 2.2cm, y: 2.1cm), footer: context text(8.5pt, dim, dir: ltr)[
  #brief.footer #h(1fr) #counter(page).display("1 / 1", both: true)
])
#set text(11pt, ink, lang: brief.language, dir: if brief.is_rtl { rtl } else { ltr })
#set par(spacing: 1.2em)
#set list(spacing: 0.85em)
#set enum(spacing: 0.85em)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): it => block(
  width: 100%, stroke: (bottom: 0.5pt + rule), inset: (bottom: 5pt), sticky: true, text(14pt, it.body),
)
#show heading.where(level: 2): set text(11.5pt)
#show link: set text(accent)

// A long address or identifier may break anywhere, or it would run off the page.
#let words(string) = string.replace(regex("[!-~]{30,}"), found => found.text.clusters().join(sym.zws))
#let linked(url, body) = if url == "" or url.len() > 8000 { body } else { link(url, body) }
#let plain(spans) = spans.map(span => span.text).join(default: "")
#let sided(colour, width, body, ..more) = block(
  width: 100%, stroke: ((near): width + colour), inset: ((near): 8pt, y: 2pt), ..more, body,
)

// Text runs the way that most of its words do.
#let directed(string, body) = {
  let leftward = string.matches(regex("\\b[\\p{Hebrew}\\p{Arabic}\\p{Syriac}\\p{Thaana}]")).len()
  if leftward == 0 and not brief.is_rtl { return body }
  let rightward = string.matches(regex("\\b\\p{L}")).len() - leftward
  set text(dir: if leftward > rightward { rtl } else { ltr }) if leftward != rightward
  block(width: 100%, body)
}
#let said(string) = directed(string, words(string))

#let inline(spans) = directed(plain(spans), spans.enumerate().map(((position, span)) => {
  if span.source > 0 {
    let key = if span.claim == none { "source-" + str(span.source) } else { "claim-" + str(span.claim) }
    let mark = text(0.78em, span.text.replace(" ", sym.space.nobreak))
    link(label(key), if brief.is_rtl { box(text(dir: ltr, mark)) } else { mark })
  } else {
    let is_cited = spans.at(position + 1, default: span).source > 0  // a mark never opens a line
    let string = if is_cited { span.text.replace(regex(" $"), sym.space.nobreak) } else { span.text }
    let body = linked(span.url, words(string))
    if span.bold { strong(body) } else if span.italic { emph(body) } else { body }
  }
}).join(default: []))

#let bars(drawing) = layout(size => {
  let widest(strings) = calc.max(..strings.map(string => measure(words(string)).width))
  let names = calc.min(widest(drawing.rows.map(row => row.name)) + 1pt, size.width * 0.32)
  let room = widest(drawing.rows.map(row => row.bars.map(bar => bar.label)).flatten()) + 6pt
  let width = size.width - names - 8pt - room
  let at(share, body) = place(start + horizon, dx: share * width * if brief.is_rtl { -1 } else { 1 }, body)
  let drawn(bar) = block(width: 100%, height: 13pt, {
    let colour = colours.at(bar.series)
    at(bar.solid.first(), rect(width: bar.solid.last() * width, height: 13pt, fill: colour))
    if bar.range.last() > 0 {
      let fill = colour.lighten(75%)
      at(bar.range.first(), rect(width: bar.range.last() * width, height: 12.5pt, fill: fill, stroke: 0.5pt + colour))
    }
    at(drawing.zero, rect(width: 0.5pt, height: 15pt, fill: dim))
    at(calc.max(drawing.zero, bar.solid.sum(), bar.range.sum()), box(inset: ((near): 4pt), bar.label))
  })
  grid(
    columns: (names, 1fr), column-gutter: 8pt, row-gutter: 6pt, align: horizon,
    ..drawing.rows.map(row => (words(row.name), stack(spacing: 1.5pt, ..row.bars.map(drawn)))).flatten(),
  )
})

#let lines(drawing) = pad(x: drawing.longest_label * 0.25em + 1.5em, y: 16pt, block(width: 100%, height: 4.6cm, {
  let spot(point) = (point.x * 100%, point.y * 100%)
  let centred(point, dy, body) = place(
    top + left, dx: point.x * 100% - 4cm, dy: point.y * 100% + dy - 6pt,
    box(width: 8cm, height: 12pt, align(center + horizon, body)),
  )
  let stretch(from, to, stroke) = place(top + left, line(start: from, end: to, stroke: stroke))
  stretch((0%, drawing.zero * 100%), (100%, drawing.zero * 100%), 0.5pt + dim)
  for (points, colour) in drawing.lines.zip(colours) {
    for (from, to) in points.windows(2) { stretch(spot(from), spot(to), 1.4pt + colour) }
    for point in points { centred(point, 0pt, circle(radius: 2.2pt, fill: colour)) }
  }
  for (points, colour) in drawing.lines.zip(colours) {
    for point in points { centred(point, -9pt, highlight(fill: white, text(colour.darken(25%), point.label))) }
  }
  for tick in drawing.ticks { centred(tick, 10pt, tick.label) }
}))

#let chart(drawing) = block(breakable: false, above: 1.4em, below: 1.6em, {
  set text(9.5pt)
  let named((name, colour)) = {
    if drawing.series.len() > 1 { box(square(size: 0.65em, fill: colour)) + h(0.4em) }
    strong(words(name))
  }
  block(below: 0.9em, drawing.series.zip(colours).map(named).join(h(1.4em)))
  if drawing.kind == "bar" { bars(drawing) } else { lines(drawing) }
})

// Columns share the width by the square root of their longest cell, so that no column is starved.
#let tabled(node) = block(breakable: node.rows.len() > 8 or plain(node.rows.flatten()).len() > 1500, {
  set text(if node.header.len() > 6 { 8pt } else { 9.5pt }, hyphenate: node.header.len() > 6)
  let longest(column) = calc.max(8, ..(node.header, ..node.rows).map(row => plain(row.at(column)).clusters().len()))
  table(
    columns: range(node.header.len()).map(column => calc.sqrt(calc.min(longest(column), 120)) * 1fr),
    inset: (x: 5pt, y: 6pt),
    stroke: (_, row) => (top: if row == 1 { 1pt + accent }, bottom: 0.5pt + rule),
    fill: (_, row) => if row == 0 { tint },
    table.header(..node.header.map(cell => strong(inline(cell)))),
    ..node.rows.map(row => (strong(inline(row.first())), ..row.slice(1).map(inline))).flatten(),
  )
})

#let shown(entry) = {
  let node = entry.block
  if node.kind == "heading" {
    [#heading(level: if node.role == "label" { 2 } else { 1 }, words(node.text))#label(entry.anchor)]
  } else if node.kind == "code" {
    block(fill: tint, inset: 8pt, width: 100%, text(dir: ltr, raw(node.text, block: true)))
  } else if node.kind == "items" and node.sources.len() > 0 {
    set text(9.5pt, dim)
    for item in node.items { block(spacing: 0.8em, inline(item)) }
  } else if node.kind == "items" {
    (if node.ordered { enum } else { list })(..node.items.map(inline))
  } else if node.kind == "quotation" {
    sided(rule, 2pt, inline(node.spans))
  } else if node.kind == "table" {
    tabled(node)
  } else if node.role == "caveat" {
    sided(warn, 2pt, inline(node.spans))
  } else {
    set text(9.5pt, dim) if node.role == "trust"
    inline(node.spans) + parbreak()
  }
  entry.drawings.map(chart).join()
}

#block(width: 100%, stroke: (top: 2.5pt + accent), inset: (top: 14pt), below: 1.5em, {
  set par(leading: 0.45em)
  block(below: 1.1em, text(if brief.has_long_title { 11pt } else { 21pt }, weight: "bold", said(brief.title)))
  text(9.5pt, dim, said(brief.byline))
})
#if brief.summary.len() > 0 {
  sided(accent, 2.5pt, fill: tint, inset: 12pt, brief.summary.map(shown).join())
}
#if brief.legend.len() > 0 {
  let meanings = brief.legend.map(((sign, meaning)) => box(text(ink, sign) + " " + meaning))
  block(text(9.5pt, dim, meanings.join(h(1.5em))))
}
#if brief.contents.len() > 0 {
  block(above: 1.5em, below: 0.9em, sticky: true, text(9pt, dim, tracking: 0.06em, strong(upper(brief.words.contents))))
  show outline.entry: set text(10pt)
  outline(title: none, depth: 1)
}
#brief.body.map(shown).join()

#if brief.proofs.len() > 0 {
  heading(level: 1, brief.words.quotes)
  set text(8.5pt)
  set par(leading: 0.5em)
  columns(if brief.proofs.len() > 8 { 2 } else { 1 }, gutter: 16pt, for (key, proof) in brief.proofs {
    [#block(above: 1.5em, below: 0.8em, sticky: true, strong(said(proof.claim)))#label(key)]
    if proof.formula != "" {
      block(fill: tint, inset: 4pt, spacing: 0.7em, sticky: proof.quotes.len() > 0, text(dir: ltr, words(proof.formula)))
    }
    for each in proof.quotes {
      sided(accent, 0.8pt, spacing: 0.8em, breakable: each.text.len() > 600, {
        block(sticky: true, below: 0.65em, said(each.text))
        text(7.5pt, dim, directed(each.title)[#each.mark #linked(each.url, words(each.title)), #each.details])
      })
    }
  })
}
