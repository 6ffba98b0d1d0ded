// Where nodes go. The same graph in the same window always looks the same, and no two nodes overlap.

const STEPS = 300;
const TRIES = 6;
const GAP = 16;
const ROOM_FOR_LABEL = 84;

/** Sets each node's `x` and `y`, and turns the ends of each edge from ids into nodes. */
export function layOut(d3, nodes, edges, room) {
  const tries = d3.range(TRIES).map((seed) => {
    simulate(d3, nodes, edges, room, d3.randomLcg(seed));
    return { cost: cost(d3, nodes, edges, room), places: nodes.map(({ x, y }) => ({ x, y })) };
  });
  d3.least(tries, (each) => each.cost).places.forEach((place, index) => Object.assign(nodes[index], place));
}

/** Where the line from one node's centre to another's leaves the first. */
export function rim(node, towards) {
  const [dx, dy] = [towards.x - node.x, towards.y - node.y];
  const share = Math.min((node.width / 2 + 2) / Math.abs(dx), (node.height / 2 + 2) / Math.abs(dy), 1);
  return [node.x + dx * share, node.y + dy * share];
}

function simulate(d3, nodes, edges, { focus, width, height }, random) {
  for (const node of nodes) {
    Object.assign(node, { x: (random() - 0.5) * width, y: (random() - 0.5) * height, vx: 0, vy: 0 });
    if (node.id === focus) Object.assign(node, { fx: 0, fy: 0 });
  }
  const isMap = edges.some((edge) => edge.type === "together");
  const links = d3.forceLink(edges).id((node) => node.id).distance((edge) => (isMap ? 85 : isStated(edge) ? 190 : 170));
  const simulation = d3
    .forceSimulation(nodes)
    .force("links", links)
    .force("apart", d3.forceManyBody().strength(isMap ? -420 : -1100))
    .force("x", d3.forceX().strength((0.1 * height) / width))
    .force("y", d3.forceY().strength((0.1 * width) / height))
    .stop();
  const stated = new Set(edges.filter(isStated).flatMap(({ source, target }) => [key(source, target), key(target, source)]));
  // Nodes may pass through one another at first, which lets the graph untangle.
  simulation.tick(STEPS / 3);
  for (let step = STEPS / 3; step < STEPS; step++) {
    simulation.tick();
    confine(nodes, width, height);
    separate(nodes, stated);
  }
  for (let step = 0; step < STEPS && separate(nodes, stated); step++);
}

const isStated = ({ source, target }) => source.type === "memory" && target.type === "memory";
const key = (one, other) => `${one.index} ${other.index}`;

/** In a small window the graph is shrunk or panned, rather than crushed. */
function confine(nodes, width, height) {
  const needed = 3 * nodes.reduce((area, node) => area + node.width * node.height, 0);
  const grown = Math.max(1, Math.sqrt(needed / (width * height)));
  const within = (value, most) => Math.max(-most, Math.min(most, value));
  for (const node of nodes) {
    node.x = within(node.x, (width * grown - node.width) / 2);
    node.y = within(node.y, (height * grown - node.height) / 2);
  }
}

/** D3's own collision force knows only circles, which waste the space around wide cards. True if anything moved. */
function separate(nodes, stated) {
  let moved = false;
  nodes.forEach((one, index) => {
    for (const other of nodes.slice(index + 1)) {
      const isLabelled = stated.size && stated.has(key(one, other));
      const overlap = {
        x: (one.width + other.width) / 2 + (isLabelled ? ROOM_FOR_LABEL : GAP) - Math.abs(other.x - one.x),
        y: (one.height + other.height) / 2 + (isLabelled ? ROOM_FOR_LABEL / 2 : GAP) - Math.abs(other.y - one.y),
      };
      if (overlap.x < 1 || overlap.y < 1) continue;
      const axis = overlap.x < overlap.y ? "x" : "y";
      const push = (overlap[axis] / 2) * (Math.sign(other[axis] - one[axis]) || 1);
      one[axis] -= push;
      other[axis] += push;
      moved = true;
    }
  });
  return moved;
}

/** Edges that pass behind nodes are what makes a graph hard to read; long edges and a need to shrink come next. */
function cost(d3, nodes, edges, { width, height }) {
  const behind = ({ source, target }, node) =>
    node !== source &&
    node !== target &&
    d3.range(0.05, 1, 0.05).some((share) => {
      const [x, y] = [source.x + (target.x - source.x) * share, source.y + (target.y - source.y) * share];
      return Math.abs(x - node.x) < node.width / 2 && Math.abs(y - node.y) < node.height / 2;
    });
  const hidden = d3.sum(edges, (edge) => nodes.filter((node) => behind(edge, node)).length * (isStated(edge) ? 5 : 1));
  const length = d3.sum(edges, ({ source, target }) => Math.hypot(target.x - source.x, target.y - source.y));
  const spread = (axis) => d3.max(nodes, (node) => node[axis]) - d3.min(nodes, (node) => node[axis]);
  return hidden + length / 400 + 20 * Math.max(1, spread("x") / width, spread("y") / height);
}
