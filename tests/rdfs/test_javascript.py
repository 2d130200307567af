from tests.rdfs.edges import outline, pairs, uses


def test_every_way_to_write_a_function(graph_of):
    rdfs = graph_of(
        {
            "a.js": """
                Cart.prototype.add = function () {};
                function Cart() {
                  this.items = [];
                  function hidden() {}
                }
                Cart.empty = () => {};
                export const total = async () => {
                  const local = 1;
                }, LIMIT = 3;
                class View {
                  onClick = () => {};
                  constructor() { this.open = false; }
                  get size() {}
                  set size(value) {}
                }
                const api = {
                  list() {},
                  users: { find: function () {} },
                  port: 80,
                };
                exports.parse = function () {};
                const { first } = api;
                export default function () {}
                for (const item of []) { let inner; }
                $.fn.plugin = function () {};
                let late;
                late = function () {};
                var Main = module.exports = function () {};
            """
        }
    )
    assert outline(rdfs) == {
        "Cart": "function 2-5",
        "Cart.add": "method 1-1",
        "Cart.items": "field 3-3",
        "Cart.empty": "method 6-6",
        "total": "function 7-9",
        "LIMIT": "global_var 9-9",
        "View": "class 10-15",
        "View.onClick": "method 11-11",
        "View.constructor": "method 12-12",
        "View.open": "field 12-12",
        "View.size": "method 13-13 14-14",
        "api": "global_var 16-20",
        "api.list": "method 17-17",
        "api.users": "field 18-18",
        "api.users.find": "method 18-18",
        "parse": "function 21-21",
        "first": "global_var 22-22",
        "default": "function 23-23",
        "$.fn.plugin": "method 25-25",
        "late": "function 26-26 27-27",
        "Main": "function 28-28",
    }


def test_wrappers_count_as_the_file(graph_of):
    rdfs = graph_of(
        {
            "iife.js": "(function () {\n  var n = 1;\n  function a() { return n; }\n})();",
            "called.js": "(function () { function b() { (() => { var no; })(); } }).call(this);",
            "umd.js": """
                (function (root, factory) {
                  module.exports = factory();
                })(this, function () {
                  function c() { d(); }
                  function d() {}
                });
            """,
            "callback.js": "describe('x', function () { function no() {} });",
        }
    )
    assert set(outline(rdfs)) == {"n", "a", "b", "c", "d"}
    assert uses(rdfs) == {"a": {"n"}, "c": {"d"}}


def test_es_modules(graph_of):
    rdfs = graph_of(
        {
            "src/lib/cart.js": """
                export function total() {}
                function tax() {}
                function secret() {}
                export { tax as levy };
                export default class Cart {}
            """,
            "src/lib/index.js": """
                export * from './cart.js';
                export { default as Basket, total as sum } from './cart';
                export * as cart from './cart';
            """,
            "src/setup.mjs": "",
            "src/main.js": """
                import './setup.mjs';
                import Cart from '@/lib/cart';
                import * as lib from './lib';
                import { sum as add, Basket } from './lib/';
                import { total } from 'elsewhere';
                function a() { return [Cart, Basket]; }
                function b() { lib.levy(); lib.secret(); lib.cart.total(); }
                function c() { [].map(add); }
                function d() { total(); }
                async function e() { const { levy } = await import('./lib'); }
            """,
        }
    )
    assert uses(rdfs) == {"a": {"Cart"}, "b": {"tax", "total"}, "c": {"total"}, "e": {"tax"}}
    imported = {source for source, by in pairs(rdfs, "ImportedBy") if by == "src/main.js"}
    assert imported == {"src/setup.mjs", "src/lib/index.js", "Cart", "total"}


def test_commonjs(graph_of):
    rdfs = graph_of(
        {
            "utils.js": "function each() {}\nmodule.exports = { each, merge: function () {} };",
            "settle.js": "module.exports = function settle() {};",
            "named.js": "exports.one = function () { exports.two(); };\nexports.two = () => {};",
            "app.js": "var app = module.exports = {};\napp.use = function () { this.init(); };\n"
            "app.init = function () {};",
            "Base.js": """
                function Base() {}
                Base.prototype = { run: function () { this.stop(); }, stop() {} };
                module.exports = Base;
            """,
            "index.js": "module.exports = require('./Base');",
            "main.js": """
                var utils = require('./utils'), settle = require('./settle');
                const { one: first } = require('./named');
                const Base = require('./');
                function Job() {}
                util.inherits(Job, Base);
                function a() { utils.each(); utils.merge(); }
                function b() { settle(); first(); }
                function c() { new Job().run(); }
                function d() { require('./app').use(); }
            """,
        }
    )
    assert {user: used for user, used in uses(rdfs).items() if not user.endswith(".js")} == {
        "one": {"two"},
        "app.use": {"app.init"},
        "Base.run": {"Base.stop"},
        "a": {"each", "merge"},
        "b": {"settle", "one"},
        "c": {"Job", "Base.run"},
        "d": {"app.use"},
    }
    assert pairs(rdfs, "ExtendedBy") == {("Base", "Job")}


def test_this_super_and_shadowing(graph_of):
    rdfs = graph_of(
        {
            "a.js": """
                function helper() {}
                class Store { get(key) {} rare() {} }
                class Base { constructor() {} draw() {} }
                class View extends Base {
                  constructor() { super(); this.store = new Store(); }
                  draw() { super.draw(); }
                  arrow() { later(() => this.draw()); }
                  plain() { later(function () { this.get(); }); }
                  field() { this.store.get(); }
                }
                function parameter(helper) { helper(); }
                function hoisted() { helper(); if (x) { var helper; } }
                function block() { { const helper = 1; } helper(); }
                function pattern({ a: [helper] }) { helper(); }
                function make() { return new Store(); }
                function returned() { const store = make(); store.get(); }
                function changed() { let store = new Store(); store = new Map(); store.get(); }
                function unknown(thing) { thing.get(); thing.rare(); }
                const table = { go: helper };
                function dispatch(name) { table[name](); }
            """
        }
    )
    assert uses(rdfs) == {
        "View.constructor": {"Base.constructor", "View.store", "Store"},
        "View.draw": {"Base.draw"},
        "View.arrow": {"View.draw"},
        "View.field": {"View.store", "Store.get"},
        "block": {"helper"},
        "make": {"Store"},
        "returned": {"make", "Store.get"},
        "changed": {"Store"},
        "table": {"helper"},
        "dispatch": {"table"},
    }
    assert uses(rdfs, certain=False) == {"unknown": {"Store.rare"}}
    assert pairs(rdfs, "ImplementedBy") == {("Base.draw", "View.draw")}


def test_jsx(graph_of):
    rdfs = graph_of(
        {
            "a.jsx": """
                const Row = memo(() => <li />);
                function label() {}
                function save() {}
                const List = () => <label onClick={save}><Row></Row></label>;
            """
        }
    )
    assert uses(rdfs) == {"List": {"Row", "save"}}
    assert outline(rdfs)["Row"] == "function 1-1"
