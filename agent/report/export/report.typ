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

#let shown(node) = {
  let inner(node) = node.children.map(shown).join(default: [])
  let kind = node.kind
  if kind == "text" { text(words(node.text)) }
  else if kind == "cite" { link(label("proof-" + str(node.proof)), box(text(0.85em, node.text))) }
  else if kind == "a" { linked(node.url, inner(node)) }
  else if kind == "strong" { strong(inner(node)) }
  else if kind == "em" { emph(inner(node)) }
  else if kind == "s" { strike(inner(node)) }
  else if kind == "code" { raw(node.text) }
  else if kind == "pre" {
    block(fill: tint, inset: 8pt, width: 100%, raw(node.text.trim("\n"), block: true))
  }
  else if kind == "h2" { heading(level: 2, inner(node)) }
  else if kind == "p" { inner(node) + parbreak() }
  else if kind == "ul" { list(..node.children.map(inner)) }
  else if kind == "ol" { enum(start: node.number, ..node.children.map(inner)) }
  else if kind == "blockquote" { quote(block: true, inner(node)) }
  else if kind == "hr" { line(length: 100%, stroke: rule) }
  else if kind == "table" {
    let (head, ..rows) = node.children.map(part => part.children).join()
    set text(if head.children.len() > 5 { 8pt } else { 10pt }, hyphenate: head.children.len() > 5)
    table(
      columns: (1fr,) * head.children.len(),
      stroke: (x: none, y: 0.5pt + rule),
      fill: (_, row) => if row == 0 { tint },
      table.header(..head.children.map(cell => strong(inner(cell)))),
      ..rows.map(row => row.children.map(inner)).flatten(),
    )
  }
  else { inner(node) }
}

#block(below: 1.4em, text(
  if report.title.clusters().len() > 160 { 11pt } else { 18pt }, weight: "bold", words(report.title),
))
#report.blocks.map(shown).join()

#if report.proofs.len() > 0 { heading(level: 1, "Quotes") }
#for (index, proof) in report.proofs.enumerate(start: 1) {
  [#block(above: 1.5em, sticky: true, strong(words(proof.claim)))#label("proof-" + str(index))]
  for each in proof.quotes {
    block(stroke: (left: 1.5pt + accent), inset: (left: 9pt, y: 2pt), {
      block(sticky: true, below: 0.8em, words(each.text))
      text(9pt, dim)[#each.mark #linked(each.url, words(each.title)), #each.read]
    })
  }
}
