import { link } from "../lib/address.js";
import { badge, el, uniqueId, warning } from "../lib/dom.js";
import { joined } from "../lib/format.js";
import { marked, signature } from "../lib/quotes.js";

const FITS = { good: ["Good fit", "good"], mixed: ["Mixed fit", "warn"], poor: ["Poor fit", "bad"] };
const SOURCES = { generated: "Written by the model", extractive: "Composed from the evidence" };
const KINDS = { review: "A review of", fact: "From the catalogue:", history: "Their own history:" };

export function explanationCard(explanation, titleOf, isKnownShopper) {
  const { user_id: user, item_id: item, predicted_rating: rating } = explanation;
  const quotes = explanation.evidence.map((entry, index) => quote(entry, index, titleOf));
  const evidence = el("ol.evidence", {}, quotes);

  function light(cited) {
    evidence.classList.toggle("pointing", cited.length > 0);
    quotes.forEach((row, index) => row.classList.toggle("lit", cited.includes(index)));
  }

  function claim(label, { text, evidence: cited }, style) {
    const [on, off] = [() => light(cited), () => light([])];
    const attributes = {
      onmouseenter: on,
      onfocus: on,
      onmouseleave: off,
      onblur: off,
      onclick: () => (on(), quotes[cited[0]]?.scrollIntoView({ block: "nearest" })),
      "aria-describedby": cited.map((index) => quotes[index].id).join(" "),
    };
    const marks = el("span.marks", {}, cited.map(mark));
    return el("li", {}, el(`button.claim.${style}`, attributes, el("span", {}, el("small", {}, label), text), marks));
  }

  const claims = [
    ...explanation.claims.map((one) => claim(one.about === "user" ? "The shopper" : "The item", one, "plain")),
    ...explanation.caveats.map((one) => claim("Caveat", one, "caveat")),
  ];
  const badges = [
    explanation.label && badge(explanation.label, "label"),
    FITS[explanation.fit] && badge(...FITS[explanation.fit]),
    rating != null && badge(`Predicted rating ${rating.toFixed(1)}`),
  ];
  const notes = [
    SOURCES[explanation.source],
    explanation.personalised ? "personalised" : "not personalised",
    explanation.provisional && "provisional",
    `model ${explanation.model_version}`,
  ];
  const title = el("h2", {}, el("a", { href: link("item", { item }) }, titleOf(item)));
  const shopper = isKnownShopper ? el("a", { href: link("profiles", { user }) }, user) : "a new shopper";
  return el(
    "article.card.explanation",
    {},
    el("div.heading", {}, el("div", {}, title, el("p.quiet", {}, "for ", shopper)), el("div.badges", {}, badges)),
    user && !isKnownShopper && warning(`No such shopper as “${user}”; shown as a new one.`),
    explanation.text
      ? el("p.text", {}, explanation.text)
      : el("p.text.quiet", {}, explanation.notice || "There is nothing true to say about this pair."),
    explanation.disclosure && el("small.disclosure", {}, explanation.disclosure),
    explanation.reasons.length > 0 &&
      el("section.why", {}, el("h3", {}, "Why these were chosen"), el("ul", {}, explanation.reasons.map(reason))),
    claims.length > 0 &&
      el(
        "div.support",
        {},
        el("section", {}, el("h3", {}, "Claims"), el("ul.claims", {}, claims)),
        el("section", {}, el("h3", {}, "Evidence"), evidence),
      ),
    el("p.notes.quiet", {}, joined(notes)),
  );
}

const reason = ({ label, polarity, why }) =>
  el("li", {}, el(`span.chip.${polarity}`, {}, label), el("p", {}, why.join(" ")));

const mark = (index) => el("span.mark", { "aria-hidden": "true" }, `${index + 1}`);

function quote(entry, index, titleOf) {
  const origin = signature(entry, `${KINDS[entry.kind]} ${titleOf(entry.item_id)}`);
  const words = entry.kind === "fact" ? el("span", {}, entry.quote) : marked(entry);
  return el("li", { id: uniqueId(), title: entry.id }, mark(index), el("span", {}, words, origin));
}
