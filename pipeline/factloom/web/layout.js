// Where nodes go. The simulation runs to its end before anything is drawn, so the graph never wobbles.

const LINK = 70;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Each community starts in a place of its own, so that its members need not cross the others to meet. */
function seed(points) {
  const groups = [...Map.groupBy(points, (point) => point.group).values()].sort((a, b) => b.length - a.length);
  groups.forEach((members, rank) => {
    const distance = 150 * Math.sqrt(rank);
    members.forEach((point, place) => {
      point.x = distance * Math.cos(rank * GOLDEN_ANGLE) + 14 * Math.sqrt(place) * Math.cos(place * GOLDEN_ANGLE);
      point.y = distance * Math.sin(rank * GOLDEN_ANGLE) + 14 * Math.sqrt(place) * Math.sin(place * GOLDEN_ANGLE);
    });
  });
}

/** A newcomer starts beside a neighbour that is already placed. */
function seedBeside(points, links, placed) {
  const anchors = new Map(links.flatMap(({ source, target }) => [[source, target], [target, source]])
    .filter(([, other]) => placed.has(other)));
  points.forEach((point, place) => {
    const { x, y } = placed.get(point.id) ?? placed.get(anchors.get(point.id)) ?? { x: 0, y: 0 };
    if (placed.has(point.id)) Object.assign(point, { x, y, fx: x, fy: y });
    else Object.assign(point, { x: x + 30 * Math.cos(place * GOLDEN_ANGLE), y: y + 30 * Math.sin(place * GOLDEN_ANGLE) });
  });
}

/** Positions by id, for a frame whose width is `aspect` times its height. Nodes in `placed` stay where they are. */
export function layOut(nodes, pairs, placed, aspect) {
  const points = nodes.map((node) => ({ id: node.id, group: node.communities[0] }));
  const links = pairs.map(({ source, target }) => ({ source, target }));
  if (placed.size) seedBeside(points, links, placed);
  else seed(points);
  const isInside = (link) => link.source.group === link.target.group;
  const pull = d3.forceLink(links).id((point) => point.id).distance((link) => (isInside(link) ? LINK : 1.7 * LINK));
  const usual = pull.strength();
  pull.strength((link) => usual(link) * (isInside(link) ? 1 : 0.35));
  const shape = Math.min(2, Math.max(0.6, aspect));
  d3.forceSimulation(points)
    .stop()
    .force("link", pull)
    .force("charge", d3.forceManyBody().strength(-420))
    .force("apart", d3.forceCollide(34))
    .force("x", d3.forceX().strength(0.075 / shape))
    .force("y", d3.forceY().strength(0.075 * shape))
    .alphaDecay(placed.size ? 0.05 : 0.023)
    .tick(placed.size ? 120 : 300);
  return new Map(points.map(({ id, x, y }) => [id, { x, y }]));
}
