"""Vue's and Svelte's single-file components."""

from core.evidence.report.relevance import retrieve
from service.rendering.highlighting import highlight
from tests.rdfs.edges import outline, pairs, uses

FILES = {
    "src/lib/minutes.ts": "export function round(seconds: number) {}",
    "src/Oven.vue": """
        <template>
          <!-- <script>function old() {}</script> -->
          <button @click="snooze">Don't wait (é)</button>
        </template>
        <script>export default { methods: { stop() { this.ring() }, ring() {} } }</script>
        <script setup lang='ts' generic="T extends Map<string, number>">
        import { round } from './lib/minutes'
        function snooze() {
          round(left.value) - 5
        }
        </script>
        <style>a { b: c }</style>
    """,
    "src/Kettle.svelte": """
        <svelte:head><script>function tracker() {}</script></svelte:head>
        <script type="application/ld+json">{"a": 1, "b": 2}</script>
        <script lang="ts">
          import { round } from '$lib/minutes';
          $: shown = 0;
          export const boil = () => round(240);
        </script>
        {#if shown}<b>{shown}</b>{/if}
    """,
    "src/Bare.vue": '<script src="./x.js" />\n<template><p/></template>',
    "src/main.js": "import Oven from './Oven.vue';\nimport Bare from './Bare';\n"
    "import { boil } from './Kettle.svelte';",
}


def test_scripts_keep_their_lines_and_join_the_other_files(graph_of):
    rdfs = graph_of(FILES)
    assert not rdfs.catalogue.problems
    assert outline(rdfs) == {
        "round": "function 1-1",
        "methods": "global_var 5-5",
        "methods.stop": "method 5-5",
        "methods.ring": "method 5-5",
        "snooze": "function 8-10",
        "boil": "function 6-6",
    }
    assert [rdfs[f"src/{it}.vue"].span for it in ("Oven", "Bare")] == [(1, 12), (1, 2)]
    assert uses(rdfs) == {"snooze": {"round"}, "boil": {"round"}, "methods.stop": {"methods.ring"}}
    imported = {source for source, by in pairs(rdfs, "ImportedBy") if by == "src/main.js"}
    assert imported == {"src/Oven.vue", "src/Bare.vue", "boil"}

    trace = "TypeError\n    at Proxy.snooze (http://localhost:5173/src/Oven.vue?t=17:31:9)"
    assert [rdfs.ids[at] for at in retrieve(rdfs, trace).mentions.frames] == [
        "src/Oven.vue::snooze"
    ]


def test_a_syntax_error_has_the_components_line(graph_of):
    rdfs = graph_of({"A.vue": "<template>\r\n</template>\r\n<script>\r\nlet a = (;\r\n</script>"})
    assert [it.reason for it in rdfs.catalogue.problems] == [
        "syntax error at line 4; indexed in part"
    ]


def test_a_definition_has_its_colours_and_its_names(graph_of):
    rdfs = graph_of({"A.vue": "<script>\nfunction pay() { return total }\n</script>"})
    [block] = highlight(rdfs["A.vue::pay"], [(2, "function pay() { return total }")]).blocks
    assert {("keyword", "return"), ("name", "total")} <= set(block.lines[0].pieces)


def test_this_is_guessed_across_the_sections_of_a_component(graph_of):
    script = """<script>export default {
        computed: { sum() { return this.calculate() } },
        methods: { calculate() {}, refresh() {} },
        mounted() { this.refresh() },
    }</script>"""
    assert uses(graph_of({"A.vue": script}), certain=False) == {
        "computed.sum": {"methods.calculate"},
        "mounted": {"methods.refresh"},
    }
