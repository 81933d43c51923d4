import { post } from "../lib/api.js";
import { card, el } from "../lib/dom.js";
import { fill } from "../lib/fill.js";
import { count, whole } from "../lib/format.js";
import { signature, wholeReview } from "../lib/quotes.js";

export const fetchTree = (kind, id, beneath) => post("console/tree", { kind, id, beneath });

/** The paper's tree of summaries, if `top` has one. `reviews` is how many the user or item has. */
export function treeCard(kind, id, top, reviews) {
  function node({ place, text, reviews }) {
    const children = el("div.children");
    const load = async () => branch(await fetchTree(kind, id, place));
    const size = `${place[0] ? "Summary of" : "From"} ${count(reviews, "review")}`;
    const summary = el("summary", {}, el("span", {}, el("small", {}, size), el("span.statements", {}, text)));
    return el("details", { ontoggle: ({ target }) => target.open && fill(children, load) }, summary, children);
  }

  const branch = ({ nodes, reviews }) => [...nodes.map(node), ...reviews.map(review)];
  const [root] = top.nodes;
  if (!root) return null;
  const tree = node(root);
  tree.open = true;
  const gap = `The tree holds ${whole(root.reviews)} of the ${count(reviews, "review")}. It leaves out those with nothing to summarise, and those written since it was built.`;
  return card("tree", "Profile tree", root.reviews < reviews && el("p.quiet", {}, gap), tree);
}

const review = (one) =>
  el("blockquote.review", {}, wholeReview(one.title, one.text), signature(one, one.item, one.id));
