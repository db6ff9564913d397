// The totals of each program, and below them the processes with their command lines. Choosing
// either keeps only its samples.

import { programs } from "../model/programs.js";
import { remember } from "../model/scene.js";
import { chosenThreads } from "../model/settings.js";
import { byId, element, titled } from "../widgets/dom.js";
import { countText, percentText, weightText } from "../widgets/figures.js";
import { Table } from "../widgets/table.js";
import { chooseThreads, figureTitle, threadWeights } from "./track_list.js";

/**
 * @import { Process, Program } from "../model/programs.js"
 * @import { Scene } from "../model/scene.js"
 * @import { TableColumn } from "../widgets/table.js"
 */

/** @type {TableColumn<Program>[]} */
const PROGRAM_COLUMNS = [
    { title: "Processes", style: "figure wide", cell: (row) => countText(row.processes.length) },
    { title: "Program", style: "label", cell: ({ name }) => element("span", "name", name) },
];

/** @param {Process} process */
function commandLabel({ name, telling, command, obstacle }) {
    return [
        element("span", "name", name),
        obstacle && element("span", "tag", `not sampled: it ${obstacle}`),
        telling && titled(element("code", "telling", telling), command),
        titled(element("span", "place command", command)),
    ];
}

export class ProgramTables {
    /** @type {Table<Program>} */
    #programs = new Table(byId("programs"));
    /** @type {Table<Process>} */
    #processes = new Table(byId("processes"));
    /** @type {Program | undefined} The one whose processes alone are listed. */
    #listed;
    /** @type {(program: unknown) => void} */
    #rewindFor = remember(() => this.#processes.rewind());

    constructor() {
        byId("programs").style.setProperty("--rows", String(programs.length));
    }

    /** @param {Scene} scene */
    show({ selection }) {
        const weights = threadWeights(selection);
        const whole = weights.of(programs.flatMap(({ threads }) => threads));
        const chosen = new Set(chosenThreads());
        /** @param {{threads: number[]}} group */
        const isChosen = ({ threads }) =>
            threads.length > 0 && threads.every((thread) => chosen.has(thread));
        /** @type {(spell: (weight: number) => string) => TableColumn<Program | Process>["cell"]} */
        const figure = (spell) => ({ threads }) => threads.length > 0 && spell(weights.of(threads));
        /** @type {TableColumn<Program | Process>[]} */
        const figures = [
            { title: "Share", style: "figure", cell: figure((part) => percentText(part, whole)) },
            { title: figureTitle(), style: "figure wider", cell: figure(weightText) },
        ];
        const shared = {
            /** @type {(group: Program | Process, made: HTMLElement) => void} */
            decorate: (group, made) => void made.classList.toggle("match", isChosen(group)),
            /** @type {(group: Program | Process, how: string) => void} */
            choose: ({ threads }, how) => void (how !== "move" && chooseThreads(threads, false)),
        };
        const holdsChoice = this.#listed?.threads.some((thread) => chosen.has(thread));
        const wanted = programs.find((each) => each.processes.length > 1 && isChosen(each));
        this.#listed = wanted ?? (holdsChoice ? this.#listed : undefined);
        this.#rewindFor(this.#listed);
        this.#programs.show({
            ...shared,
            rows: weights.heaviestFirst(programs),
            columns: [
                ...figures,
                ...PROGRAM_COLUMNS,
            ],
        });
        this.#processes.show({
            ...shared,
            rows: weights.heaviestFirst(
                this.#listed?.processes ?? programs.flatMap(({ processes }) => processes)),
            columns: [
                ...figures,
                { title: "pid", style: "figure wide quiet", cell: ({ pid }) => String(pid) },
                { title: "Process", style: "label", cell: commandLabel },
            ],
        });
    }
}
