from tests.rdfs.edges import outline, pairs, uses

QUEEN = "public class Queen { boolean isLaying() {} }"


def test_accessors_lead_to_their_fields(graph_of):
    rdfs = graph_of(
        {
            "Queen.java": QUEEN,
            "Hive.java": """
                import lombok.*;
                interface Sized { int getFrames(); }
                @Data class Hive implements Sized {
                    private Queen queen;
                    private int frames, boxes;
                    private boolean open, isFull;
                    private Boolean sold;
                    private final int id;
                    private static int count;
                    @Getter(AccessLevel.NONE) private int secret;
                    private int weight;
                    int getWeight() {}
                    void grow() { setBoxes(2); }
                }
                class Shed { @Getter static Hive first, last; @With int size; int other; }
                @lombok.experimental.Accessors(fluent = true, prefix = {"m"}) @Getter @Setter
                class Jar { Queen mQueen; int mSize; int more; }
            """,
            "Other.java": "import org.immutables.Value;\n@Value class Other { int size; }",
            "Keeper.java": """
                class Keeper {
                    void through(Hive it) { it.getQueen().isLaying(); it.setFrames(1); }
                    void flags(Hive it) { it.isOpen(); it.setFull(true); it.getSold(); }
                    void none(Hive it) { it.setId(1); it.getCount(); it.getSecret(); it.isSold(); }
                    void written(Hive it) { it.getWeight(); }
                    void single(Shed it) { Shed.getLast().getId(); it.withSize(1).getOther(); }
                    void fluent(Jar it) { it.size(1).queen().isLaying(); it.more(); }
                    void local(Hive it) { val queen = it.getQueen(); queen.isLaying(); }
                    void foreign(Other it) { it.getSize(); }
                }
            """,
        }
    )
    assert not any("Queen(" in name for name in outline(rdfs))
    assert uses(rdfs, of="field") == {
        "Hive.grow()": {"Hive.boxes"},
        "Keeper.through(Hive)": {"Hive.queen", "Hive.frames"},
        "Keeper.local(Hive)": {"Hive.queen"},
        "Keeper.flags(Hive)": {"Hive.open", "Hive.isFull", "Hive.sold"},
        "Keeper.single(Shed)": {"Shed.last", "Hive.id", "Shed.size"},
        "Keeper.fluent(Jar)": {"Jar.mSize", "Jar.mQueen"},
    }
    assert uses(rdfs, of="method") == {
        "Keeper.through(Hive)": {"Queen.isLaying()"},
        "Keeper.local(Hive)": {"Queen.isLaying()"},
        "Keeper.written(Hive)": {"Hive.getWeight()"},
        "Keeper.fluent(Jar)": {"Queen.isLaying()"},
    }
    assert ("Sized.getFrames()", "Hive.frames") in pairs(rdfs, "ImplementedBy")


def test_builders(graph_of):
    rdfs = graph_of(
        {
            "Queen.java": QUEEN,
            "Box.java": "@lombok.experimental.SuperBuilder class Box { int width; }",
            "Hive.java": """
                import lombok.*;
                import lombok.experimental.SuperBuilder;
                @Value @Builder(toBuilder = true) class Hive {
                    Queen queen;
                    @Singular List<Queen> entries;
                    @Singular("bee") List<Queen> swarm;
                }
                @SuperBuilder class Crate extends Box { int depth; void seal() {} }
                @AllArgsConstructor(staticName = "of") class Jar {
                    int size;
                    @Builder(builderMethodName = "a", buildMethodName = "done",
                             setterPrefix = "with")
                    Jar(int size) {}
                    void fill() {}
                }
            """,
            "Keeper.java": """
                class Keeper {
                    void built() { Hive.builder().entry(a).bee(b).build().getQueen().isLaying(); }
                    void again(Hive it) { Hive.HiveBuilder b = it.toBuilder(); b.clearSwarm(); }
                    void inherited() { Crate.builder().width(1).depth(2).build().seal(); }
                    void renamed() { Jar.a().withSize(1).done(); }
                    void made() { Jar.of(1).fill(); }
                }
            """,
        }
    )
    assert {user: it for user, it in uses(rdfs).items() if user.startswith("Keeper")} == {
        "Keeper.built()": {"Hive", "Hive.entries", "Hive.swarm", "Hive.queen", "Queen.isLaying()"},
        "Keeper.again(Hive)": {"Hive", "Hive.swarm"},
        "Keeper.inherited()": {"Crate", "Box.width", "Crate.depth", "Crate.seal()"},
        "Keeper.renamed()": {"Jar", "Jar.size", "Jar.Jar(int)"},
        "Keeper.made()": {"Jar", "Jar.fill()"},
    }
