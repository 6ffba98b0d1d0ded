// Where nodes go. The same graph in the same window always looks the same, and no two nodes overlap.

import { sum } from "../format.js";

const TRIES = 4;
const STEPS = 300;
const ROUNDS = 300;
const GAP = 16;
const MOST_STRETCH = 1.5;
const ROOM_FOR_LABEL = { x: 112, y: 56 };
const AXES = ["x", "y"];

/** Sets each node's `x`, `y` and `home`, and turns the ends of each edge from ids into nodes. */
export function layOut(nodes, edges, room) {
  const named = new Map(nodes.map((node) => [node.id, node]));
  for (const edge of edges) Object.assign(edge, { source: named.get(edge.source), target: named.get(edge.target) });
  for (const node of nodes) {
    node.edges = edges.filter(({ source, target }) => source === node || target === node);
    node.labelled = new Set(node.edges.filter(isStated).flatMap(({ source, target }) => [source, target]));
  }
  const isMap = !nodes.some((node) => node.type === "memory");
  // Cards leave room for the panel of details, which opens beside them.
  const width = isMap ? room.width : Math.min(room.width, 1.4 * room.height);
  // In a small window the graph is shrunk, rather than crushed.
  const area = sum(nodes.map((node) => node.width * node.height));
  const grown = Math.max(1, Math.sqrt((3.5 * area) / (width * room.height)));
  const graph = { nodes, edges, isMap, width: width * grown, height: room.height * grown };
  const tries = Array.from({ length: isMap ? 1 : TRIES }, (_, seed) => {
    const random = seeded(seed);
    simulate(graph, random);
    if (!isMap) untangle(graph, random);
    for (let step = 0; step < STEPS && separate(nodes); step++);
    return { cost: sum(nodes.map((node) => cost(graph, node))), places: nodes.map(({ x, y }) => ({ x, y })) };
  });
  const [{ places }] = tries.sort((one, other) => one.cost - other.cost);
  places.forEach((place, index) => Object.assign(nodes[index], place, { home: place }));
}

/** Stretch a layout into the room that it leaves spare. Gives the scale at which it then fits, and its centre. */
export function spread(nodes, room) {
  const axes = Object.entries({ x: "width", y: "height" });
  const ends = (axis, size) => [
    Math.min(...nodes.map((node) => node[axis] - node[size] / 2)),
    Math.max(...nodes.map((node) => node[axis] + node[size] / 2)),
  ];
  const spare = (axis, size) => room[size] / ends(axis, size).reduce((low, high) => high - low);
  for (const node of nodes) Object.assign(node, node.home);
  const scale = Math.max(0.25, Math.min(1.1, ...axes.map((pair) => spare(...pair))));
  const centre = {};
  for (const [axis, size] of axes) {
    const factor = Math.max(1, Math.min(MOST_STRETCH, spare(axis, size) / scale));
    for (const node of nodes) node[axis] *= factor;
    centre[axis] = sum(ends(axis, size)) / 2;
  }
  return { scale, centre };
}

/** Where the line from one node's centre to another's leaves the first. */
export function rim(node, towards) {
  const [dx, dy] = [towards.x - node.x, towards.y - node.y];
  const share = Math.min((node.width / 2 + 2) / Math.abs(dx), (node.height / 2 + 2) / Math.abs(dy), 1);
  return [node.x + dx * share, node.y + dy * share];
}

const isStated = ({ source, target }) => source.type === "memory" && target.type === "memory";

/** Numbers from 0 to 1, always the same ones for a seed. */
function seeded(state) {
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Edges are springs, nodes repel one another and drift to the middle, and the whole cools down. */
function simulate(graph, random) {
  const { nodes, edges, isMap, width, height } = graph;
  const [length, repulsion] = isMap ? [90, 440] : [160, 1100];
  const drift = { x: (0.1 * height) / width, y: (0.06 * width) / height };
  for (const node of nodes)
    Object.assign(node, { x: (random() - 0.5) * width, y: (random() - 0.5) * height, speed: { x: 0, y: 0 } });
  const distance = (one, other) => Math.max(1, Math.hypot(other.x - one.x, other.y - one.y));
  const pull = (node, towards, share) => {
    for (const axis of AXES) node.speed[axis] += (towards[axis] - node[axis]) * share;
  };
  for (let step = 1; step <= STEPS; step++) {
    const heat = 0.001 ** (step / STEPS);
    for (const { source, target } of edges) {
      // The end with more edges gives way less, which keeps a hub still among its neighbours.
      const [ours, theirs] = [source.edges.length, target.edges.length];
      const tension = (heat * (1 - length / distance(source, target))) / Math.min(ours, theirs) / (ours + theirs);
      pull(source, target, tension * theirs);
      pull(target, source, tension * ours);
    }
    for (const node of nodes)
      for (const other of nodes) pull(node, other, (-heat * repulsion) / distance(node, other) ** 2);
    for (const node of nodes) {
      for (const axis of AXES) {
        node.speed[axis] = 0.6 * (node.speed[axis] - heat * drift[axis] * node[axis]);
        node[axis] += node.speed[axis];
      }
    }
    // Nodes may pass through one another at first, which lets clusters find their places.
    if (step <= STEPS / 3) continue;
    for (const node of nodes) confine(graph, node);
    separate(nodes);
  }
}

/** Forces know nothing of edges that cross or hide behind cards. This tries ever shorter moves, and keeps what helps. */
function untangle(graph, random) {
  const tied = graph.nodes.filter((node) => node.edges.length);
  for (let round = 0; round < ROUNDS; round++) {
    const reach = 30 + 700 * (1 - round / ROUNDS) ** 2;
    for (const node of tied) {
      const [{ x, y }, before] = [node, cost(graph, node)];
      node.x += (random() - 0.5) * reach;
      node.y += (random() - 0.5) * reach;
      confine(graph, node);
      if (cost(graph, node) >= before) Object.assign(node, { x, y });
    }
  }
}

function cost({ nodes, edges }, node) {
  const harm = (edge) => (isStated(edge) ? 12 : 3);
  let total = Math.hypot(node.x, node.y) / 600;
  for (const other of nodes) if (other !== node && overlap(node, other)) total += 100;
  for (const edge of edges) if (passesBehind(edge, node)) total += harm(edge);
  for (const edge of node.edges) {
    total += ((edge.target.x - edge.source.x) ** 2 / 2 + (edge.target.y - edge.source.y) ** 2) / 30_000;
    for (const other of nodes) if (passesBehind(edge, other)) total += harm(edge);
    for (const other of edges) if (straddles(edge, other) && straddles(other, edge)) total += 1;
  }
  return total;
}

/** Its sign says on which side of the edge's line the point lies, and its size is the distance times the length. */
const side = ({ source: a, target: b }, point) => (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x);
const straddles = (edge, other) => side(edge, other.source) * side(edge, other.target) < 0;

function passesBehind(edge, node) {
  const { source: a, target: b } = edge;
  if (node === a || node === b) return false;
  const margin = isStated(edge) ? 3 * GAP : GAP / 2;
  const [width, height, dx, dy] = [
    node.width + margin,
    node.height + margin / 2,
    Math.abs(b.x - a.x),
    Math.abs(b.y - a.y),
  ];
  const isBeside = Math.abs(a.x + b.x - 2 * node.x) > dx + width || Math.abs(a.y + b.y - 2 * node.y) > dy + height;
  return !isBeside && 2 * Math.abs(side(edge, node)) < dx * height + dy * width;
}

function confine({ width, height }, node) {
  const within = (value, most) => Math.max(-most, Math.min(most, value));
  node.x = within(node.x, (width - node.width) / 2);
  node.y = within(node.y, (height - node.height) / 2);
}

function overlap(one, other) {
  const isLabelled = one.labelled.has(other);
  const x = (one.width + other.width) / 2 + (isLabelled ? ROOM_FOR_LABEL.x : GAP) - Math.abs(other.x - one.x);
  const y = (one.height + other.height) / 2 + (isLabelled ? ROOM_FOR_LABEL.y : GAP) - Math.abs(other.y - one.y);
  return x > 1 && y > 1 && { x, y };
}

/** Pushes nodes apart as rectangles, since circles waste the space around wide cards. True if anything moved. */
function separate(nodes) {
  let moved = false;
  nodes.forEach((one, index) => {
    for (const other of nodes.slice(index + 1)) {
      const depth = overlap(one, other);
      if (!depth) continue;
      const axis = depth.x < depth.y ? "x" : "y";
      const push = (depth[axis] / 2) * (Math.sign(other[axis] - one[axis]) || 1);
      one[axis] -= push;
      other[axis] += push;
      moved = true;
    }
  });
  return moved;
}
