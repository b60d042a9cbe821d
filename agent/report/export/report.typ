#let report = json(bytes(sys.inputs.document))
#let (accent, dim, rule, tint) = ("#0b5cad", "#5c6570", "#d9dde3", "#f3f5f8").map(rgb)

#set document(title: report.title.clusters().slice(0, calc.min(200, report.title.clusters().len())).join(default: ""))
#set page(paper: "a4", margin: 2.2cm, footer: context text(9pt, dim)[
  twosource · #report.run_id #h(1fr) #counter(page).display()
])
#set text(11pt, lang: report.language)
#set list(spacing: 0.9em)
#show heading: set block(above: 1.6em, below: 0.9em)
#show link: set text(accent)

// A long address or identifier may break anywhere, or it would run off the page.
#let words(string) = string.replace(
  regex("[!-~]{30,}"), found => found.text.clusters().join(sym.zws),
)
#let linked(url, body) = if url == "" or url.len() > 8000 { body } else { link(url, body) }

#let inline(spans) = spans.map(span => {
  if span.source > 0 {
    let key = if span.claim == none { "source-" + str(span.source) } else { "claim-" + str(span.claim) }
    link(label(key), box(text(0.85em, span.text)))
  } else {
    let style = if span.italic { "italic" } else { "normal" }
    linked(span.url, text(weight: if span.bold { "bold" } else { "regular" }, style: style, words(span.text)))
  }
}).join(default: [])

#let shown(node) = {
  if node.kind == "heading" { heading(level: 2, words(node.text)) }
  else if node.kind == "code" { block(fill: tint, inset: 8pt, width: 100%, raw(node.text, block: true)) }
  else if node.kind == "items" { (if node.ordered { enum } else { list })(..node.items.map(inline)) }
  else if node.kind == "quotation" { quote(block: true, inline(node.spans)) }
  else if node.kind == "table" {
    table(
      columns: (1fr,) * node.header.len(),
      stroke: (x: none, y: 0.5pt + rule),
      fill: (_, row) => if row == 0 { tint },
      table.header(..node.header.map(cell => strong(inline(cell)))),
      ..node.rows.map(row => row.map(inline)).flatten(),
    )
  }
  else { inline(node.spans) + parbreak() }
}

#block(below: 1.4em, text(
  if report.title.clusters().len() > 160 { 11pt } else { 18pt }, weight: "bold", words(report.title),
))
#report.blocks.map(shown).join()

#if report.proofs.len() > 0 { heading(level: 1, "Quotes") }
#for (key, proof) in report.proofs {
  [#block(above: 1.5em, sticky: true, strong(words(proof.claim)))#label(key)]
  for each in proof.quotes {
    block(stroke: (left: 1.5pt + accent), inset: (left: 9pt, y: 2pt), {
      block(sticky: true, below: 0.8em, words(each.text))
      text(9pt, dim)[#each.mark #linked(each.url, words(each.title)), #each.read]
    })
  }
}
