import { post, titlesOf } from "./api.js";
import { bar, count, el, fill, joined, marked, signature } from "./dom.js";

const MAX_REPORTS = 50;
const SIDES = {
  item: { praise: "Praised", complaint: "Complaints" },
  user: { praise: "Likes", complaint: "Dislikes" },
};

/** The cards for one user or item: its summary, its safety reports, its highlights, and its tree. */
export async function profile(kind, id) {
  const [about, top] = await Promise.all([
    post("v1/get-profile", { [`${kind}_id`]: id }),
    post("console/tree", { kind, id }),
  ]);
  const reported = about.safety_review_ids;
  const [reports, titleOf] = await Promise.all([
    reported.length ? post("console/reviews", { review_ids: reported.slice(0, MAX_REPORTS) }) : [],
    titlesOf(about.highlights.flatMap(({ evidence }) => evidence.map((entry) => entry.item_id))),
  ]);
  const facts = [kind === "user" ? "Shopper" : "Item", count(about.reviews, "review")];
  return [
    el(
      "section.card",
      {},
      el("h2", {}, about.title || about.id),
      el("p.quiet", {}, joined(facts, about.provisional && "provisional: still to be written")),
      about.text && el("p.overview", {}, about.text),
    ),
    el(
      "div.findings",
      {},
      reports.length > 0 &&
        el("section.card.safety", {}, el("h3", {}, count(reported.length, "safety report")), reports.map(review)),
      el("section.card.highlights", {}, highlights(kind, about.highlights, titleOf)),
      top.nodes.length > 0 && el("section.card.tree", {}, el("h3", {}, "Profile tree"), tree(kind, id, top)),
    ),
  ];
}

function highlights(kind, all, titleOf) {
  if (!all.length) return el("p.quiet", {}, "No review says anything specific that may be shown.");
  const most = Math.max(...all.map(({ reviewers }) => reviewers));

  function quote(entry) {
    const origin = joined(kind === "user" && titleOf(entry.item_id), signature(entry), entry.id);
    return el("blockquote.review", {}, el("p", {}, marked(entry)), el("small", {}, origin));
  }

  function row({ label, text, polarity, reviewers, evidence }) {
    const share = bar([polarity === "praise" ? "praised" : "criticised", reviewers / most]);
    const summary = el(
      "summary",
      {},
      el("span.point", {}, el("strong", {}, label), el("span", {}, text)),
      // All of a shopper's tastes have one author.
      kind === "item" && el("span.tally", {}, el("small", {}, count(reviewers, "reviewer")), share),
    );
    return el("details.highlight", {}, summary, el("div.children", {}, evidence.map(quote)));
  }

  return Object.entries(SIDES[kind]).flatMap(([polarity, heading]) => {
    const rows = all.filter((one) => one.polarity === polarity).map(row);
    return rows.length ? [el("h3", {}, heading), ...rows] : [];
  });
}

function tree(kind, id, top) {
  function node({ place, text, reviews }) {
    const children = el("div.children");
    const load = async () => branch(await post("console/tree", { kind, id, beneath: place }));
    const size = place[0] ? `Summary of ${count(reviews, "review")}` : `From ${count(reviews, "review")}`;
    const summary = el("summary", {}, el("span", {}, el("small", {}, size), el("span.statements", {}, text)));
    return el("details", { ontoggle: ({ target }) => target.open && fill(children, load) }, summary, children);
  }

  const branch = ({ nodes, reviews }) => [...nodes.map(node), ...reviews.map(review)];
  const roots = branch(top);
  roots.forEach((root) => (root.open = true));
  return roots;
}

function review({ id, item, rating, title, text }) {
  const origin = el("small", {}, joined(item, signature({ rating }), id));
  return el("blockquote.review", {}, origin, title && el("strong", {}, title), el("p", {}, text));
}
