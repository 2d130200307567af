"""Where an import leads: by `tsconfig.json`, by workspaces, and by a package's `exports`."""

import json

import pytest

from core.rdfs.languages import settings_format_of
from core.rdfs.languages.javascript.module_resolution import ModuleResolver
from tests.rdfs.edges import pairs, uses


def finder(files, settings):
    texts = {
        path: settings_format_of(path).decode(
            (it if isinstance(it, str) else json.dumps(it)).encode()
        )
        for path, it in settings.items()
    }
    return ModuleResolver(set(files.split()), texts).file_of


def options(**given):
    return {"compilerOptions": given}


def test_paths_take_the_longest_prefix_and_the_first_target_that_exists():
    paths = {"*": ["types/*"], "@/*": ["gone/*", "src/*"], "@/ui/*": ["kit/*"], "db": ["src/sql"]}
    find = finder(
        "app/src/a.ts app/src/ui/b.ts app/kit/b.tsx app/src/sql/index.ts app/types/c.d.ts",
        {"app/tsconfig.json": options(paths=paths)},
    )
    found = [find(name, "app/main.ts") for name in ("@/a.js", "@/ui/b", "db", "c", "src2/a")]
    assert found == [
        "app/src/a.ts",
        "app/kit/b.tsx",
        "app/src/sql/index.ts",
        "app/types/c.d.ts",
        None,
    ]
    assert find("db", "other/main.ts") is None


def test_a_path_starts_from_the_file_that_sets_it():
    find = finder(
        "lib/a.ts web/own/a.ts api/inner/b.ts conf/b.ts",
        {
            "conf/tsconfig.base.json": options(paths={"a": ["../lib/a"]}),
            "conf/tsconfig.url.json": options(baseUrl="."),
            "conf/tsconfig.own.json": options(paths={"a": ["${configDir}/own/a"]}),
            "cli/jsconfig.json": {"extends": "../conf/tsconfig.base"},
            "web/tsconfig.json": {
                "extends": ["../conf/tsconfig.base.json", "../conf/tsconfig.own.json"]
            },
            "api/tsconfig.json": {"extends": "../conf/tsconfig.url", **options(baseUrl="inner")},
            "job/tsconfig.json": {"extends": "../conf/tsconfig.url", **options(baseUrl=None)},
            "loop/tsconfig.json": {"extends": "./tsconfig.json", "references": [{"path": "."}]},
        },
    )
    assert find("a", "cli/x.js") == "lib/a.ts"
    assert find("a", "web/x.ts") == "web/own/a.ts"
    assert find("b", "api/x.ts") == "api/inner/b.ts"
    assert find("b", "job/x.ts") is None
    assert find("b", "loop/x.ts") is None


def test_the_nearest_project_that_includes_a_file_governs():
    def project(target, **more):
        return {**options(paths={"a": [target]}), **more}

    references = [{"path": "./tsconfig.app.json"}, {"path": "./tsconfig.node.json"}]
    find = finder(
        "app.ts node.ts src/near/near.ts",
        {
            "tsconfig.json": {"files": [], "references": references},
            "tsconfig.app.json": project("app", include=["src"], exclude=["**/*.server.ts"]),
            "tsconfig.node.json": project("node", include=["src/[id]/*"], files=["vite.ts"]),
            "src/near/tsconfig.json": project("near"),
        },
    )
    importers = ("src/[id]/x.ts", "src/[id]/x.server.ts", "vite.ts", "src/near/deep/x.ts", "x.ts")
    found = [find("a", importer) for importer in importers]
    assert found == ["app.ts", "node.ts", "node.ts", "src/near/near.ts", None]


def test_root_dirs_and_the_output_of_another_project():
    find = finder(
        "app/made/words.ts core/code/sum.ts",
        {
            "app/tsconfig.json": options(rootDirs=["src", "made"]),
            "core/tsconfig.json": options(rootDir="code", outDir="out"),
        },
    )
    assert find("./words", "app/src/x.ts") == "app/made/words.ts"
    assert find("../../core/out/sum.js", "app/src/x.ts") == "core/code/sum.ts"


@pytest.mark.parametrize(
    "root",
    [
        {"package.json": {"workspaces": ["./libs/**/", "!libs/old"]}},
        {"package.json": {"workspaces": {"packages": ["libs/{kit,config}"], "nohoist": ["x"]}}},
        {"pnpm-workspace.yaml": "# ours\npackages:\n  - libs/*\n  - '!**/old/**'\ncatalog: {a: 1}"},
    ],
)
def test_workspaces(root):
    find = finder(
        "libs/kit/index.js libs/old/index.js spare/index.js web/src/a.ts",
        {
            **root,
            "libs/kit/package.json": {"name": "@shop/kit"},
            "libs/old/package.json": {"name": "old"},
            "spare/package.json": {"name": "spare"},
            "libs/config/package.json": {"name": "config"},
            "libs/config/tsconfig.json": options(baseUrl="${configDir}/src"),
            "web/tsconfig.json": {"extends": "config"},
        },
    )
    found = [find(name, "web/x.ts") for name in ("@shop/kit", "old", "spare", "a")]
    assert found == ["libs/kit/index.js", None, None, "web/src/a.ts"]


@pytest.mark.parametrize(
    ("manifest", "subpath", "source"),
    [
        ({"main": "dist/index.js"}, "", "src/index.ts"),
        ({"main": "dist/kit.umd.js", "types": "kit.d.ts"}, "", "src/index.ts"),
        ({"main": "lib/main"}, "", "lib/main.js"),
        ({}, "/dist/cjs/box/lid", "src/box/lid.ts"),
        ({"exports": {"types": "./kit.d.ts", "import": "./dist/esm/a.mjs"}}, "", "src/a.ts"),
        (
            {"exports": {"./lid": [{"node": {"import": "./dist/box/lid.js"}}]}},
            "/lid",
            "src/box/lid.ts",
        ),
        ({"exports": {"./a": "./dist/chunk.js"}}, "/a", "src/a.ts"),
        ({"exports": {"./*": "./out/*.js"}}, "/b", "code/b.ts"),
        ({"exports": {"./*": "./src/*.ts", "./box/*": None}}, "/box/lid", None),
        ({"exports": "./src/index.ts"}, "/src/a", None),
    ],
)
def test_a_package_leads_to_its_source(manifest, subpath, source):
    files = "src/index.ts src/a.ts src/box/lid.ts code/b.ts lib/main.js kit.d.ts dist/index.js"
    find = finder(
        " ".join(f"kit/{it}" for it in files.split()),
        {
            "package.json": {"workspaces": ["*"]},
            "kit/package.json": {"name": "kit", **manifest},
            "kit/tsconfig.build.json": {"include": ["code/**/*"], **options(outDir="out")},
        },
    )
    assert find(f"kit{subpath}", "app/x.js") == (source and f"kit/{source}")


def test_links_renamed_packages_own_names_and_imports():
    find = finder(
        "kit/index.js far/index.js app/src/index.ts app/src/db/sql.ts",
        {
            "pnpm-workspace.yaml": "packages: [kit]",
            "kit/package.json": {"name": "@shop/kit"},
            "app/package.json": {
                "name": "app",
                "exports": "./dist/index.js",
                "imports": {"#db/*": "./dist/db/*.js", "#kit": "@shop/kit"},
                "dependencies": {"tools": "workspace:@shop/kit@*", "near": "file:../far"},
            },
        },
    )
    assert {
        it: find(it, "app/x.ts") for it in ("tools", "near", "app", "#db/sql", "#kit", "#")
    } == {
        "tools": "kit/index.js",
        "near": "far/index.js",
        "app": "app/src/index.ts",
        "#db/sql": "app/src/db/sql.ts",
        "#kit": "kit/index.js",
        "#": None,
    }


PROJECT = {
    "package.json": '{"workspaces": ["libs/*"], "version": "1.0.0"}',
    "libs/kit/package.json": '{"name": "kit", "main": "dist/index.js"}',
    "libs/kit/src/index.ts": "export class Crate { tare() {} }",
    "tsconfig.json": "\ufeff{ // aliases\r\n"
    '"compilerOptions": {"paths": {"=/*": ["one/*",],},} /**/ }',
    "one/a.ts": "export function a() {}",
    "two/a.ts": "export function a() {}",
    "main.ts": "import { a } from '=/a';\nimport { Crate } from 'kit';\n"
    "function main() { a(); new Crate().tare(); }",
}


def test_only_a_setting_that_matters_changes_the_index(graph_of):
    first = graph_of(PROJECT)
    assert uses(first) == {"main": {"a", "Crate", "Crate.tare"}}
    assert ("one/a.ts::a", "main.ts::main") in pairs(first, "UsedBy", str)
    bumped = '{"workspaces": ["libs/*"], "version": "2.0.0", "dependencies": {"b": "^1"}}'
    assert graph_of({"package.json": bumped}).snapshot == first.snapshot
    moved = graph_of({"tsconfig.json": PROJECT["tsconfig.json"].replace("one", "two")})
    assert ("two/a.ts::a", "main.ts::main") in pairs(moved, "UsedBy", str)


def test_a_broken_setting_is_listed_and_the_others_hold(graph_of):
    broken = {
        "tsconfig.json": '{\n"include": []\n"exclude": []}',
        "one/tsconfig.json": '{"compilerOptions": {"paths": {"a": "b"}}}',
        "two/tsconfig.json": "// nothing yet\n",
        "two/pnpm-workspace.yaml": "packages:\n  - a\n  - *b\n",
    }
    rdfs = graph_of(PROJECT | broken)
    assert {it.path: it.reason for it in rdfs.catalogue.problems} == {
        "tsconfig.json": "invalid JSON at line 3; skipped",
        "one/tsconfig.json": "invalid settings (Expected `array`, got `str` - at "
        "`$.compilerOptions.paths[...]`); skipped",
        "two/pnpm-workspace.yaml": "invalid YAML at line 3; skipped",
    }
    assert uses(rdfs) == {"main": {"Crate", "Crate.tare"}}
