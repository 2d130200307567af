// Prints, as a line of JSON each, where the TypeScript compiler says that each name is defined.
// Standard input lists the files, from the working directory.

const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

const root = process.cwd();
const registry = ts.createDocumentRegistry();
const projects = new Map();

function project(config) {
  if (!projects.has(config)) {
    const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
    const parsed = config && ts.getParsedCommandLineOfConfigFile(config, {}, host);
    projects.set(config, { options: {}, fileNames: [], ...parsed, asked: [] });
  }
  return projects.get(config);
}

function projectOf(file) {
  const nearest = project(ts.findConfigFile(path.dirname(file), ts.sys.fileExists));
  const referenced = (nearest.projectReferences ?? []).map(ts.resolveProjectReferencePath);
  return [nearest, ...referenced.map(project)].find((it) => it.fileNames.includes(file)) ?? nearest;
}

function programOf({ options, fileNames, asked }) {
  const host = {
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => options,
    getScriptFileNames: () => [...asked, ...fileNames.filter((it) => it.endsWith(".d.ts"))],
    getScriptVersion: () => "",
    getScriptSnapshot: (it) => ts.ScriptSnapshot.fromString(ts.sys.readFile(it) ?? ""),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  };
  return ts.createLanguageService(host, registry).getProgram();
}

function lineOf(node) {
  return node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;
}

// A file, a name and a first line, as a vertex has them.
function placeOf(node) {
  const named = ts.isBinaryExpression(node) ? node.left : node;
  const name = ts.isConstructorDeclaration(node) ? "constructor" : named.name?.getText() ?? "default";
  const file = path.relative(root, node.getSourceFile().fileName);
  return [file, name.replace(/^["']|["']$/g, ""), lineOf(node)];
}

function around(node) {
  const places = [];
  for (let above = node.parent; above && !ts.isSourceFile(above); above = above.parent) {
    const isAssigned = ts.isBinaryExpression(above) && above.left.name
      && above.operatorToken.kind === ts.SyntaxKind.EqualsToken;
    const isOpen = ts.isArrowFunction(above) || ts.isCallExpression(above) || ts.isBinaryExpression(above);
    if (isAssigned || ts.isExportAssignment(above) || (ts.isDeclaration(above) && !ts.isPropertyAccessExpression(above) && !isOpen)) {
      places.push(placeOf(above));
    }
  }
  return places;
}

// `{ total }`, `{ sum: total }`, `cart.sum = total` and `export default total` only pass a definition on.
function definitions(checker, symbol, seen = new Set()) {
  if (!symbol || seen.has(symbol)) return [];
  seen.add(symbol);
  if (symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  return (symbol.declarations ?? []).flatMap((it) => {
    const value = ts.isPropertyAssignment(it) ? it.initializer : it.right ?? it.parent?.right;
    const passed = ts.isShorthandPropertyAssignment(it)
      ? checker.getShorthandAssignmentValueSymbol(it)
      : value && ts.isEntityNameExpression(value) && checker.getSymbolAtLocation(value);
    return passed ? definitions(checker, passed, seen) : [it];
  });
}

function symbolsAt(checker, node) {
  const { parent } = node;
  if (ts.isShorthandPropertyAssignment(parent)) {
    return [checker.getShorthandAssignmentValueSymbol(parent)];
  }
  const isKey = ts.isBindingElement(parent) && (parent.propertyName ?? parent.name) === node;
  if (isKey && ts.isObjectBindingPattern(parent.parent)) {
    const own = ts.isSourceFile(parent.parent.parent.parent.parent?.parent ?? node);
    const property = checker.getTypeAtLocation(parent.parent).getNonNullableType().getProperty(node.text);
    return own ? [property, checker.getSymbolAtLocation(node)] : [property];
  }
  return ts.isDeclarationName(node) && !ts.isPropertyAccessExpression(parent)
    ? undefined
    : [checker.getSymbolAtLocation(node)];
}

function callOf(node) {
  let callee = ts.isPropertyAccessExpression(node.parent) && node.parent.name === node ? node.parent : node;
  while (ts.isNonNullExpression(callee.parent)) callee = callee.parent;
  const call = callee.parent;
  const isCall = ts.isCallLikeExpression(call) && !ts.isBinaryExpression(call)
    && !(call.tagName === node && ts.isIntrinsicJsxName(node.text));
  return isCall && (call.expression ?? call.tag ?? call.tagName) === callee ? call : undefined;
}

function print(checker, node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return;
  ts.forEachChild(node, (child) => print(checker, child));
  if (!ts.isMemberName(node) && node.kind !== ts.SyntaxKind.SuperKeyword) return;
  const symbols = symbolsAt(checker, node);
  if (!symbols) return;
  const call = callOf(node);
  const found = symbols.flatMap((symbol) => definitions(checker, symbol));
  const constructs = call && (ts.isNewExpression(call) || !ts.isMemberName(node));
  const constructor = constructs && checker.getResolvedSignature(call)?.declaration;
  console.log(JSON.stringify({
    path: path.relative(root, node.getSourceFile().fileName),
    line: lineOf(node),
    name: node.getText(),
    is_call: Boolean(call),
    around: around(node),
    definitions: [...found, ...(constructor ? [constructor] : [])]
      .map((it) => ({ place: placeOf(it), around: around(it) })),
  }));
}

for (const name of fs.readFileSync(0, "utf8").split("\n")) {
  projectOf(path.join(root, name)).asked.push(path.join(root, name));
}
for (const it of [...projects.values()].filter(({ asked }) => asked.length)) {
  const program = programOf(it);
  for (const file of it.asked) print(program.getTypeChecker(), program.getSourceFile(file));
}
