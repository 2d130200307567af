"""Functions that a call wraps, or that lie in an object."""

from core.evidence.report.relevance import retrieve
from tests.rdfs.edges import outline, pairs, uses


def test_a_wrapped_function_is_a_function(graph_of):
    rdfs = graph_of(
        {
            "a.tsx": """
                const Input = memo(forwardRef<A, B>((props, ref) => { const own = {}; })) as C;
                export const save = _.debounce(async () => {}, 300, { onError() {} });
                function Inner() {}
                export const Outer = connect(null)(Inner);
                exports.renew = guard(function (request) {});
                Cart.add = once(() => {});
                class View { resize = throttle(() => {}); }
                const router = t.router({ list: t.input(x).query(() => {}).meta(), sub: t.sub() });
                const names = users.map((user) => user.name);
                const client = connect(names);
                export default handler(() => {}, { onClose() {} });
            """,
            "b.jsx": "export default memo(function Row() {});",
        }
    )
    assert outline(rdfs) == {
        "Input": "function 1-1",
        "save": "function 2-2",
        "save.onError": "method 2-2",
        "Inner": "function 3-3",
        "Outer": "function 4-4",
        "renew": "function 5-5",
        "Cart.add": "method 6-6",
        "View": "class 7-7",
        "View.resize": "method 7-7",
        "router": "global_var 8-8",
        "router.list": "method 8-8",
        "names": "global_var 9-9",
        "client": "global_var 10-10",
        "default": "function 11-11",
        "onClose": "function 11-11",
        "Row": "function 1-1",
    }


def test_every_way_to_export_one(graph_of):
    rdfs = graph_of(
        {
            "B.jsx": "function B() {}\nexport default memo(forwardRef(B));",
            "C.jsx": "function state() {}\nclass C {}\nexport default connect(state)(C);",
            "D.jsx": "function Inner() {}\nexport const D = memo(Inner);",
            "E.jsx": "export default memo(function E() {});",
            "F.jsx": "function F() {}\nexport default F;",
            "G.js": "module.exports = guard(async () => {});",
            "store.js": "class Store { read() {} }\nfunction make() { return new Store(); }\n"
            "function reduce() {}\nexport default make(reduce);",
            "index.js": "export { default as B } from './B';\nexport * from './D';",
            "App.jsx": """
                import { B, D } from '.';
                import C from './C';
                import E from './E';
                import store from './store';
                const G = require('./G');
                const Later = lazy(() => import('./F'));
                function App() { G(); store.read(); return <><B/><C/><D/><E/><Later/></>; }
            """,
        }
    )
    assert uses(rdfs)["App"] == {"B", "C", "D", "E", "F", "Later", "default", "Store.read"}
    assert uses(rdfs)["D"] == {"Inner"}


def test_a_stores_actions(graph_of):
    rdfs = graph_of(
        {
            "booking.ts": """
                function sorted(seats) {}
                export const useBooking = create<State>()(persist((set, get) => ({
                  seats: [],
                  holdSeat: (seat) => set({ seats: sorted([...get().seats, seat]) }),
                  releaseSeat(seat) { set({ seats: get().seats.filter((it) => it === seat) }); },
                }), { name: 'booking' }));
                const useMenu = create(function (set) { return { toggle() {} }; });
                const useList = memoize(() => { prepare(); return { hidden() {} }; });
            """,
            "map.ts": "import { useBooking } from './booking';\n"
            "function leave() { useBooking.getState().releaseSeat('A1'); }",
        }
    )
    assert outline(rdfs) == {
        "sorted": "function 1-1",
        "useBooking": "global_var 2-6",
        "useBooking.holdSeat": "method 4-4",
        "useBooking.releaseSeat": "method 5-5",
        "useMenu": "global_var 7-7",
        "useMenu.toggle": "method 7-7",
        "useList": "function 8-8",
        "leave": "function 2-2",
    }
    assert uses(rdfs) == {"useBooking.holdSeat": {"sorted"}, "leave": {"useBooking"}}
    assert uses(rdfs, certain=False) == {"leave": {"useBooking.releaseSeat"}}
    [first] = retrieve(rdfs, "`releaseSeat` keeps the seat and drops the others").best(1)
    assert rdfs.ids[first] == "booking.ts::useBooking.releaseSeat"


def test_go_functions_in_variables_and_fields(graph_of):
    rdfs = graph_of(
        {
            "a.go": """
                package a
                type Cart struct{ Open func() }
                func (c Cart) Total() {}
                var limit, load = 3, func() Cart { return Cart{} }
                var serve = http.HandlerFunc(func() { load().Total() })
                var command = &cobra.Command{
                    Use: "x",
                    Run: func() { serve() },
                }
                func Open() { _ = Cart{Open: func() { command.Execute() }} }
            """
        }
    )
    assert outline(rdfs) == {
        "Cart": "class 2-2",
        "Cart.Open": "field 2-2",
        "Cart.Total": "method 3-3",
        "limit": "global_var 4-4",
        "load": "function 4-4",
        "serve": "function 5-5",
        "command": "global_var 6-9",
        "command.Run": "method 8-8",
        "Open": "function 10-10",
    }
    assert uses(rdfs) == {
        "load": {"Cart"},
        "serve": {"load", "Cart.Total"},
        "command.Run": {"serve"},
        "Open": {"Cart", "Cart.Open", "command"},
    }
    assert ("command", "command.Run") in pairs(rdfs, "HasMember")


def test_a_routes_handler_is_named_for_its_route(graph_of):
    source = """
        function amountOf(order) {}
        router.post('/refunds/:id', login, guard(async (request) => {
          amountOf(request);
        }));
        router.get('/feed.xml', function feed() {}).delete('/', () => amountOf());
        router.get('/named', amountOf);
        router.use('/files', serve('public'));
        cache.get('key', () => {});
        function mount(app) { app.get('/inner', () => amountOf()); }
        const server = app.listen(80, () => {});
    """
    rdfs = graph_of({"routes.js": source})
    assert outline(rdfs) == {
        "amountOf": "function 1-1",
        "post(/refunds/:id)": "function 2-4",
        "get(/feed.xml)": "function 5-5",
        "delete(/)": "function 5-5",
        "mount": "function 9-9",
        "server": "global_var 10-10",
    }
    users = {user for user, used in uses(rdfs).items() if "amountOf" in used}
    assert users >= {"post(/refunds/:id)", "delete(/)", "mount"}
    [first] = retrieve(rdfs, "POST /refunds pays twice").best(1)
    assert rdfs.ids[first] == "routes.js::post(/refunds/:id)"


def test_a_function_that_a_condition_chooses(graph_of):
    source = """
        const now = Date.now || function () {};
        const defer = isNode ? setImmediate : (task) => {};
        const isReady = now && defer;
        export default isNode && function send() { now(); };
    """
    rdfs = graph_of({"a.js": source})
    assert outline(rdfs) == {
        "now": "function 1-1",
        "defer": "function 2-2",
        "isReady": "global_var 3-3",
        "send": "function 4-4",
    }
    assert uses(rdfs)["send"] == {"now"}
