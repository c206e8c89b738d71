// Put at the end of a flame graph by flame.test. Tells which frames are on the first screen,
// before and after a click on the link that unfolds the first graph.
const more = document.querySelector('.more');

function sight(name) {
	const frame = [...document.querySelectorAll('.frame')]
		.find(each => each.querySelector('text').textContent === name);
	const box = frame.querySelector('rect').getBoundingClientRect();

	return `${name} ${box.height > 0 && box.bottom < window.innerHeight ? 'in' : 'out of'} sight`;
}

const look = step => `\nseen ${step}: ${sight('alpha')}, ${sight('hidden')}, "${more.textContent}"`;
const start = look('start'), box = more.getBoundingClientRect();

document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)
	.dispatchEvent(new MouseEvent('click', { bubbles: true }));
document.documentElement.append(document.createComment(start + look('unfolded') + '\n'));
