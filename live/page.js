// The program renders each live section. This fetches them, puts them in place, and says when they are not of the present.
'use strict'

const period = 700, patience = 3000
const find = selector => document.querySelector(selector), all = selector => [...document.querySelectorAll(selector)]
const pause = length => new Promise(done => setTimeout(done, length))

// The address has the search, the sort and the focus, so that they outlast Back, a reload and the program.
const query = new URLSearchParams(location.search)
let changes = 0 // of the query: an answer to an older one is out of date

function remember(key, value) {
	if ((query.get(key) ?? '') === value) return
	if (value) query.set(key, value)
	else query.delete(key)
	changes++
	history.replaceState(null, '', query.size ? `?${query}` : location.pathname)
}

// notes are what the page says about itself, by subject.
const notes = {program: '', hold: '', save: ''}

function say(subject, text) {
	if (notes[subject] === text) return
	notes[subject] = text
	const items = Object.entries(notes).filter(([, note]) => note).map(([about, note]) =>
		Object.assign(document.createElement('li'), {textContent: note, className: about === 'hold' ? 'verdict' : 'verdict FAIL'}))
	find('#status').replaceChildren(...items)
	find('#status').hidden = !items.length
}

// get throws a Refusal if the program answers with an error, and something else if it does not answer.
class Refusal extends Error {}

async function get(address, timeout) {
	const response = await fetch(address, {signal: AbortSignal.timeout(timeout)})
	if (!response.ok) throw Object.assign(new Refusal((await response.text()).trim()), {status: response.status})
	return response
}

const explain = error => error instanceof Refusal ? `The program answered: ${error.message}` : 'The program has gone, or does not answer.'

// Focus

// placeOf names an element in a way that also fits the one that replaces it.
function placeOf(element) {
	const list = element.closest('[data-list]')?.dataset.list
	return element.id || (list && element.search ? `${list}:${new URLSearchParams(element.search).get('match')}` : element.localName)
}

const elementsAt = place => all('a, button, input, summary').filter(element => placeOf(element) === place)
let namesake = 0 // which of those has the focus

function restoreFocus() {
	const candidates = elementsAt(query.get('focus'))
	if (document.activeElement === document.body) (candidates[namesake] ?? candidates[0])?.focus({preventScroll: true})
}

document.addEventListener('focusin', ({target}) => {
	namesake = elementsAt(placeOf(target)).indexOf(target)
	remember('focus', placeOf(target))
})

// An element that was replaced between the press and the release would lose the click.
let pressing = false
document.addEventListener('pointerdown', ({target}) => {
	pressing = true
	if (!target.closest('a, button, input, summary')) remember('focus', '')
})
document.addEventListener('keydown', ({key}) => pressing ||= key === ' ')
for (const type of ['pointerup', 'pointercancel', 'contextmenu', 'keyup', 'blur']) addEventListener(type, () => setTimeout(() => pressing = false))

// Sections

const shown = new Map() // by section: its HTML, and when that came
let run // of the program that is shown: it tells one start from the next
let held = null // during a hold: the files of that moment

// slide moves a new graph in from the right, at the speed of its time axis.
function slide(section, since) {
	const graph = section.querySelector('.moving')
	if (!graph || matchMedia('(prefers-reduced-motion)').matches) return
	const duration = Math.min(since, 2 * period), from = 100 * duration / graph.dataset.span
	for (const path of graph.querySelectorAll('path')) path.animate({translate: [from + 'px', '0px']}, duration)
}

// show leaves a held section as it is. Its table still follows the viewer's search and sort.
function show(section, html) {
	const before = shown.get(section), now = performance.now(), incoming = document.createElement('template')
	if (before?.html === html) return
	shown.set(section, {html, at: now})
	incoming.innerHTML = html
	for (const part of incoming.content.querySelectorAll('template')) document.getElementById(part.dataset.for).replaceChildren(part.content)
	if (!held || !before) section.replaceChildren(incoming.content)
	restoreFocus()
	if (before && !held) slide(section, now - before.at)
	if (held && before) shown.set(section, {at: now})
}

// refresh reports false if it has nothing new: the program is resting, or the viewer has changed the query meanwhile.
async function refresh(section, byViewer) {
	const asked = changes, response = await get(`${section.id}?${section.id === 'loop' ? '' : query}`, patience), html = await response.text()
	if (!html || asked !== changes) return false
	if (byViewer || !shown.has(section) || !held && !pressing) show(section, html)
	if (!held) run = response.headers.get('Takt-Run')
	return true
}

// look brings the page up to date. During a hold it only checks that the same program is there.
async function look() {
	let fresh = true
	for (const section of all('[data-live]')) if (!held || !shown.has(section)) fresh = await refresh(section) && fresh
	const restarted = held && run && (await get('run', patience)).headers.get('Takt-Run') !== run
	say('program', restarted ? 'The program has started again. This is from its earlier run.' : '')
	return fresh
}

async function poll() {
	const began = performance.now()
	let fresh = true, gone = false
	try {
		if (!document.hidden) fresh = await look()
	} catch (error) {
		gone = true
		say('program', `${explain(error)} ${held ? 'This is what was held.' : 'This page comes back when it does.'}`)
	}
	if (!document.hidden) document.body.classList.toggle('gone', gone && !held)
	setTimeout(poll, fresh ? period - (performance.now() - began) : period / 3)
}

let asks = 0

async function ask(key, value) {
	remember(key, value)
	const turn = ++asks
	do await pause(period / 3)
	while (turn === asks && !await refresh(find('#fleet'), true).catch(() => true))
}

// Saving

// fetchFile waits its turn, since the program makes one file at a time.
async function fetchFile(link) {
	const timeout = 60000, tooManyRequests = 429
	for (let tries = 0; ; tries++) {
		try {
			const response = await get(link.href, timeout)
			return new File([await response.blob()], response.headers.get('Content-Disposition').split('filename=')[1])
		} catch (error) {
			if (error.status !== tooManyRequests || tries === 20) return error
			await pause(period / 3)
		}
	}
}

// The ring goes on during a hold, and soon loses what is on the screen. So a hold fetches the files at once.
function fetchFiles() {
	let last = Promise.resolve()
	return new Map(all('a[download]').map(link => [link, last = last.then(() => fetchFile(link))]))
}

for (const link of all('a[download]')) link.onclick = async event => {
	event.preventDefault()
	say('save', '')
	link.ariaBusy = true
	const file = await (held?.files.get(link) ?? fetchFile(link))
	link.ariaBusy = false
	if (!(file instanceof File)) return say('save', `Nothing was saved. ${explain(file)}`)
	const address = URL.createObjectURL(file)
	Object.assign(document.createElement('a'), {href: address, download: file.name}).click()
	setTimeout(() => URL.revokeObjectURL(address), 60000)
}

find('#hold').onclick = ({target}) => {
	const hold = held = held ? null : {files: fetchFiles()}
	target.ariaPressed = !!held
	say('save', '')
	say('hold', held ? `Held at ${new Date().toLocaleTimeString()}.${held.files.size ? ' A save has that moment too.' : ''}` : '')
	for (const file of held?.files.values() ?? []) {
		file.then(result => hold === held && !(result instanceof File) && say('save', `This moment cannot be saved. ${explain(result)}`))
	}
	for (const animation of document.getAnimations()) animation.finish()
}

if (find('#search')) {
	find('#search').value = query.get('search') ?? ''
	find('#search').oninput = ({target}) => ask('search', target.value)
	document.addEventListener('click', ({target}) => target.dataset.sort && ask('sort', target.dataset.sort))
	addEventListener('pagehide', () => sessionStorage.setItem(location.pathname, location.search))
}
if (find('#all')) find('#all').search = sessionStorage.getItem(location.pathname) ?? ''
restoreFocus()
poll()
