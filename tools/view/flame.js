/* SPDX-License-Identifier: MIT */
const byId = id => document.getElementById(id);
const extent = frame => ({ start: +frame.dataset.start, size: +frame.dataset.size,
  depth: +frame.dataset.depth });
const graphs = [...document.querySelectorAll('.graph')];
/* fold() ends each graph but the last below its wide frames, so that the next is in sight. */
function fold() {
  let lift = 0;
  for (const graph of graphs) {
    const frames = [...graph.querySelectorAll('.frame')];
    const deepest = least => frames.reduce((most, frame) =>
      frame.share > least ? Math.max(most, extent(frame).depth) : most, 0);
    const all = deepest(1e-9), wide = deepest(0.01) + 8;
    const rows = graph.unfolded || graph === graphs.at(-1) ? all : Math.min(all, wide);
    const saved = (graph.dataset.rows - 1 - rows) * frames[0].getAttribute('height');
    const more = graph.querySelector('.more');
    for (const frame of frames)
      frame.classList.toggle('hidden', !(frame.share > 1e-9) || extent(frame).depth > rows);
    more.textContent = rows < all ? `Show ${all - rows} more rows of rare stacks` : '';
    more.setAttribute('dy', -saved);
    graph.setAttribute('transform', `translate(0 ${-lift})`);
    lift += saved;
  }
}
function zoom(target) {
  const view = extent(target), graph = target.parentNode;
  const pixels = document.documentElement.getBoundingClientRect().width;
  graph.zoomed = target;
  for (const frame of graph.querySelectorAll('.frame')) {
    const { start, size, depth } = extent(frame);
    const left = Math.max(start, view.start);
    const share = (Math.min(start + size, view.start + view.size) - left) / view.size;
    frame.share = depth ? share : 1;
    frame.classList.toggle('outer', depth < view.depth);
    frame.classList.toggle('narrow', share * pixels < 20);
    const label = frame.querySelector('text'), { name, brief } = label.dataset;
    if (brief) label.textContent = name.length * 6.5 > share * pixels ? brief : name;
    if (share > 1e-9) {
      frame.setAttribute('x', 100 * (left - view.start) / view.size + '%');
      frame.setAttribute('width', 100 * share + '%');
    }
  }
  byId('reset').classList.toggle('hidden',
    !graphs.some(each => each.zoomed && extent(each.zoomed).depth > 0));
}
/* A sample counts once, however many of its frames have the text, in any letter case. */
function search(text) {
  for (const graph of graphs) {
    const frames = [...graph.querySelectorAll('.frame')];
    const matches = frames.filter(frame => {
      const label = frame.querySelector('text'), name = label.dataset.name ?? label.textContent;
      return frame.classList.toggle('match', text !== '' && extent(frame).depth > 0 &&
        [name, label.dataset.brief ?? ''].some(each => each.toLowerCase().includes(text.toLowerCase())));
    }).map(extent).sort((left, right) => left.start - right.start);
    let end = 0, found = 0;
    for (const { start, size } of matches) {
      found += Math.max(start + size - Math.max(start, end), 0);
      end = Math.max(end, start + size);
    }
    graph.querySelector('.found').textContent =
      text && `${text}: ${(100 * found / (extent(frames[0]).size || 1)).toFixed(2)}%`;
  }
}
const ask = () => search(prompt('Mark the functions whose names have this text:') ?? '');
function reset() {
  document.querySelectorAll('[data-depth="0"]').forEach(zoom);
  fold();
}
document.addEventListener('click', event => {
  const frame = event.target.closest('.frame');
  if (frame) zoom(frame);
  else if (event.target.matches('.more')) event.target.parentNode.unfolded = true;
  else if (event.target === byId('reset')) reset();
  else if (event.target === byId('search')) ask();
  fold();
});
document.addEventListener('keydown', event => {
  if (event.key === 'Escape') {
    search('');
    reset();
  } else if (event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey))) {
    event.preventDefault();
    ask();
  }
});
document.addEventListener('mouseover', event => {
  const frame = event.target.closest('.frame');
  for (const graph of graphs)
    graph.querySelector('.details').textContent =
      frame?.parentNode === graph ? frame.querySelector('title').textContent : '';
});
window.addEventListener('resize', () => graphs.forEach(each => zoom(each.zoomed)));
reset();
