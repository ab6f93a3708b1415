// The program renders each live section. This only fetches them, and puts them in place.
'use strict'

const period = 700, patience = 3000
const query = new URLSearchParams(location.search)
const hold = document.querySelector('#hold'), status = document.querySelector('#status')
const held = () => hold.ariaPressed === 'true'
const shown = new Map() // by section: its HTML, and when that came
let pressing = false, asked = 0

function say(trouble) {
	status.hidden = !trouble
	status.firstChild.textContent = trouble
	document.body.classList.toggle('gone', !!trouble)
}

// slide moves a new graph in from the right, at the speed of its time axis.
function slide(section, since) {
	const graph = section.querySelector('.moving')
	if (!graph || matchMedia('(prefers-reduced-motion)').matches) return
	const duration = Math.min(since, 2 * period), from = 100 * duration / graph.dataset.span
	for (const path of graph.querySelectorAll('path')) path.animate({translate: [from + 'px', '0px']}, duration)
}

function show(section, html) {
	const before = shown.get(section), now = performance.now()
	if (before?.html === html) return
	shown.set(section, {html, at: now})
	const focus = document.activeElement.dataset.sort
	section.innerHTML = html
	for (const part of section.querySelectorAll('template')) document.getElementById(part.dataset.for).replaceChildren(part.content)
	if (focus) document.querySelector(`[data-sort="${focus}"]`).focus({preventScroll: true})
	if (before) slide(section, now - before.at)
}

// refresh reports false if the program is resting, and has nothing new. Only a change that the viewer made overrules a hold.
async function refresh(section, byViewer) {
	const turn = asked
	const response = await fetch(`${section.id}?${section.id === 'loop' ? '' : query}`, {signal: AbortSignal.timeout(patience)})
	const text = await response.text()
	if (!response.ok) throw new Error(text)
	if (text && turn === asked && (byViewer || !held() && !pressing)) show(section, text)
	return !!text
}

async function poll() {
	const began = performance.now()
	let fresh = true
	if (!held() && !document.hidden) {
		try {
			for (const section of document.querySelectorAll('[data-live]')) fresh = await refresh(section) && fresh
			say('')
		} catch (error) {
			const gone = error.name !== 'Error'
			say(gone ? 'The program has gone, or does not answer. This page comes back when it does.' : `The program answered: ${error.message}`)
		}
	}
	setTimeout(poll, fresh ? period - (performance.now() - began) : period / 3)
}

async function ask(key, value) {
	query.set(key, value)
	const turn = ++asked, pause = () => new Promise(done => setTimeout(done, period / 3))
	do await pause()
	while (turn === asked && !await refresh(document.querySelector('#fleet'), true).catch(() => true))
}

hold.onclick = () => {
	hold.ariaPressed = !held()
	for (const animation of document.getAnimations()) animation.finish()
}
document.querySelector('#search')?.addEventListener('input', event => ask('search', event.target.value))
document.addEventListener('click', event => event.target.dataset.sort && ask('sort', event.target.dataset.sort))
// A link that was replaced between the press and the release would lose the click.
document.addEventListener('pointerdown', () => pressing = true)
for (const type of ['pointerup', 'pointercancel', 'contextmenu']) document.addEventListener(type, () => setTimeout(() => pressing = false))
poll()
