// Put at the end of a flame graph by flame.test. Points at and clicks on what is drawn where a
// frame should be, and leaves what it then sees in the document.
const seen = [];
const frameNamed = name =>
	[...document.querySelectorAll('.frame')].find(each => each.querySelector('text').textContent === name);
const boxOf = name => frameNamed(name).querySelector('rect').getBoundingClientRect();
const percent = pixels => Math.round(100 * pixels / document.documentElement.getBoundingClientRect().width);

function point(type, box) {
	document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)
		.dispatchEvent(new MouseEvent(type, { bubbles: true }));
}

function look(step) {
	const spans = ['top', 'alpha', 'beta', 'clear'].map(
		name => `${name} ${percent(boxOf(name).x)}+${percent(boxOf(name).width)}`);

	seen.push(`${step}: ${spans.join(', ')}`);
}

look('start');
point('mouseover', boxOf('beta'));
seen.push(`hover: ${document.querySelector('.details').textContent}`);
point('click', boxOf('beta'));
look('zoomed');
point('click', document.getElementById('reset').getBoundingClientRect());
look('reset');
window.prompt = () => 'A';
point('click', document.getElementById('search').getBoundingClientRect());
seen.push(`search: ${document.querySelector('.found').textContent} in ${document.querySelectorAll('.match').length}`);
document.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape' }));
for (const name of ['beta', 'clear']) {
	const [red, , blue] = getComputedStyle(frameNamed(name).querySelector('rect')).fill.match(/\d+/g);

	seen.push(`${name} is ${+red > +blue ? 'warm' : 'cool'}`);
}
document.documentElement.append(document.createComment(seen.map(line => `\nseen ${line}`).join('') + '\n'));
