// @ts-check
// Zoom and search for the flame graph. Names only ever go through textContent.
"use strict";

/** @typedef {{element: SVGElement, name: string, start: number, ns: number, depth: number}} Box */

const settings = document.documentElement.dataset;
const characterWidth = Number(settings.characterWidth);
const textInset = Number(settings.textInset);
const leastLabel = Number(settings.leastLabel);

/** @type {Box[]} Depth first, so callers come before their callees. */
const boxes = Array.from(document.querySelectorAll("g.box"), (node) => {
    const element = /** @type {SVGElement} */ (node);
    const {name = "", start, ns, depth} = element.dataset;
    return {element, name, start: Number(start), ns: Number(ns), depth: Number(depth)};
});
const all = boxes[0];
const left = Number(all.element.children[1].getAttribute("x"));
const fullWidth = Number(all.element.children[1].getAttribute("width"));

/** @param {string} name @param {number} room */
function shortened(name, room) {
    const letters = Array.from(name);
    const own = Array.from(name.split("::").pop() ?? "");
    if (own.length < room)
        return letters.length <= room ? name : "…" + letters.slice(1 - room).join("");
    return own.length === room ? own.join("") : own.slice(0, room - 1).join("") + "…";
}

/** @param {Box} box @param {number} x @param {number} width */
function place(box, x, width) {
    const [, rect, text] = Array.from(box.element.children);
    const room = Math.floor((width - 2 * textInset) / characterWidth);
    rect.setAttribute("x", String(x));
    rect.setAttribute("width", String(width));
    text.setAttribute("x", String(x + textInset));
    text.textContent = room < leastLabel ? "" : shortened(box.name, room);
}

/** @param {Box} outer @param {Box} inner */
function holds(outer, inner) {
    return outer.depth <= inner.depth && outer.start <= inner.start &&
        inner.start + inner.ns <= outer.start + outer.ns;
}

/** @param {Box} target */
function zoom(target) {
    const scale = fullWidth / (target.ns || 1);
    for (const box of boxes) {
        const isInner = holds(target, box);
        const isOuter = !isInner && holds(box, target);
        box.element.style.display = isInner || isOuter ? "" : "none";
        box.element.classList.toggle("outer", isOuter);
        if (isInner)
            place(box, left + (box.start - target.start) * scale, box.ns * scale);
        else if (isOuter)
            place(box, left, fullWidth);
    }
}

/** @param {string} wanted */
function search(wanted) {
    let matchedNs = 0;
    let countedUntil = 0;
    for (const box of boxes) {
        const matches = wanted !== "" && box !== all &&
            box.name.toLowerCase().includes(wanted.toLowerCase());
        box.element.classList.toggle("match", matches);
        if (matches && box.start >= countedUntil) {
            matchedNs += box.ns;
            countedUntil = box.start + box.ns;
        }
    }
    const label = /** @type {Element} */ (document.getElementById("matched"));
    label.textContent = wanted ? `Matched: ${(100 * matchedNs / (all.ns || 1)).toFixed(1)}%` : "";
}

const input = /** @type {HTMLInputElement} */ (document.getElementById("search"));
input.addEventListener("input", () => search(input.value));
for (const box of boxes)
    box.element.addEventListener("click", () => zoom(box));
document.getElementById("background")?.addEventListener("click", () => zoom(all));
document.addEventListener("keydown", (event) => event.key === "Escape" && zoom(all));
