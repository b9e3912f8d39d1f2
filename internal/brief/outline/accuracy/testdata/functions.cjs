// @ts-check
// Prints the functions of the TypeScript or JavaScript files under a folder, as the compiler sees them.
// Usage: node functions.cjs TYPESCRIPT_MODULE FOLDER EXTENSION
const fs = require("node:fs");
const ts = require(process.argv[2]);

/** @typedef {{name: string, from: number, to: number, body: number[], signature: number[]}} Found */

/** @param {string} dir @returns {string[]} */
function sources(dir) {
  return fs.readdirSync(dir).sort().flatMap((name) => {
    const path = `${dir}/${name}`;
    return fs.statSync(path).isDirectory() ? sources(path) : name.endsWith(process.argv[4]) ? [path] : [];
  });
}

/** @param {string} path @returns {Found[]} */
function functions(path) {
  const text = fs.readFileSync(path, "utf8");
  /** @type {(at: number) => number} */
  const bytes = (at) => Buffer.byteLength(text.slice(0, at));
  /** @type {Found[]} */
  const found = [];
  /** @param {any} node @param {string[]} scope @param {number[]} into @param {Found=} owner */
  function visit(node, scope, into, owner) {
    const value = node.initializer ?? (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken && node.right);
    const name = ts.isConstructorDeclaration(node) ? "constructor" : (node.name ?? node.left)?.getText().replace(/^this\./, "");
    const holds = value && !ts.isParameter(node) && ts.isFunctionLike(value);
    const declares = ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node) || ts.isConstructorDeclaration(node) || ts.isAccessor(node);
    if (name && (holds || declares)) {
      scope = [...scope, name];
      const whole = ts.isVariableDeclaration(node) ? node.parent.parent : ts.isBinaryExpression(node) ? node.parent : node;
      const to = whole.end + (text[whole.end] === "," ? 1 : 0);
      owner = { name: scope.join("."), from: bytes(whole.getStart()), to: bytes(to), body: [], signature: [] };
      found.push(owner);
      const fn = holds ? value : node;
      for (const p of fn.parameters) visit(p, scope, owner.signature, owner);
      if (fn.body) visit(fn.body, scope, owner.body, owner);
      return;
    }
    if (name && (ts.isClassLike(node) || ts.isModuleDeclaration(node) || (!owner && value && ts.isObjectLiteralExpression(value)))) {
      [scope, into] = [[...scope, name], []];
    }
    if (ts.isIdentifier(node)) into.push(bytes(node.getStart()));
    ts.forEachChild(node, (/** @type {any} */ child) => visit(child, scope, into, owner));
  }
  visit(ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true), [], []);
  return found;
}

console.log(JSON.stringify(sources(process.argv[3]).map((path) => ({ path, functions: functions(path) }))));
