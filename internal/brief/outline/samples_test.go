package outline

// samples are awkward files. Each «Name» marks a place where an edit must name that symbol and no other,
// and «» one where it must name none. In a sample, ´ stands for a backquote.
var samples = map[string]string{
	"a.go": `package p
// Doc«» of Get.
func (s *Store[K,
	V]) Get(k«Store.Get» K) V { return s.m«Store.Get» }
var usage = ´
func fake() { a«usage»
´
/*
func hidden() { a«»
*/
const (
	A = iota
	B = b«B»
)
type Store struct{ n«Store» int }
func init() { a«init»('"', "}\"") }
func init() { go func() { b«init»() }() }
`,
	"a.py": `LIMIT: int = a«LIMIT»
class Store(Base«Store»):
    size = a«Store»
    # about«» get
    @cache(
        a«Store.get»)
    async def get(
        self, key«Store.get»,
    ) -> int:
        text = """
def fake(): a«Store.get»
"""
# a comment«Store.get» in the first column
        def inner(): return a«Store.get.inner»
        return a + \
b«Store.get»
    class Row:
        def f[T](self): '(' + a«Store.Row.f»
if a«»:
    def late(): a«late»
`,
	"a.ts": `import { a«» } from 'x'
export function f(a: string«f»): void
export function f<T extends { a: 1 }>(a: T): { b: T } {
  const re = /[}/]'/g, s = ´}${ {a: ´}´}.a }´
  const inner = (n: number): number => n«f.inner»
  return a«f» / 2
}
@Component({ a«Store»: 1 })
export default abstract class Store<T> extends Base<T, U> implements A, B {
  private size = a«Store»
  @Input()
  get(key«Store.get»: Map<string, T>): Promise<void> {}
  static async *[Symbol.iterator]() { a«Store.[Symbol.iterator]» }
  get #n() { return a«Store.#n» }
  onClick = async (e) => { a«Store.onClick» }
}
export const g = <T,>(a: T) =>
  a«g»
type U =
  | A
  | B«U»
interface I { m(a«I»): void }
namespace N.M { export function h() { a«N.M.h» } }
`,
	"a.tsx": `const App = () => <div a="}" b={() => <i/>}>it's {a«App»} http://x</div>
const id = <T,>(a: T) => a«id»
function Page({ f }: { f: <T>(a: T) => T }) {
  return (<><p>don't :) a«Page»</p></>)
}
function last() { a«last» }
`,
	"a.js": `#!/usr/bin/env node
!function(){function a(){return b«a»<c}function d(){e«d»}var f=function(){g«f»},h=i=>j«h»;K.prototype.m=function(){n«K.m»}}();
const api = { get() { a«api.get» }, put: async x => b«api.put», size: c«api» }
exports.run = function () { a«run» }
export default { methods: { save() { a«default.methods.save» } } }
function watch({ a = b«watch» }) { return on({ next() { a«watch.next» }, size: { n: a«watch» } }) }
describe('x', () => { a«» })
`,
	"a.rs": `#![allow(a«»)]
#[derive(A«Store»)]
pub struct Store<'a> { s: &'a str }
impl<'a, T: Fn() -> u8> fmt::Debug for Store<'a> where T: X {
    #[inline«Store.get»]
    pub(crate) const fn get<I: Iterator<Item = u8>>(&'a self) -> [u8; 2] {
        let c = ('}', '\'', r#"}" fn fake() {"#); /* /* } */ } */
        fn inner() { a«Store.get.inner» }
        a«Store.get»
    }
}
static mut N: u8 = a«N»;
trait T { fn m(a«T.m»: u8); }
macro_rules! m { () => { a«m» } }
mod tests { extern "C" { fn t(a«tests.t»: u8); } }
`,
	"A.java": `package a«»;
@Entity(a«Store») public class Store<T> extends B {
    int[] n = { a«Store» };
    Store() { a«Store.Store»('}'); }
    @Get({"a«Store.get»"})
    public <K> Map<K, T> get(int a) throws A, B { String s = """
        } a«Store.get» """; }
    void get(String a«Store.get») { new X() { void y() {} }; }
    enum E { A(a«Store.E»), B(2); int v() { a«Store.E.v»; } }
    record R(int a«Store.R») { }
    interface I { void m(int a«Store.I.m»); }
}
`,
	"a.kt": `import a.*
const val N = a«N»
data class Store<T>(val a«Store»: Int) : B() {
    val size = a«Store»
    val empty: Boolean
        get() = a«Store.empty»
    @Test
    fun ´gets it´() { "${ "}" }" + """}\""" + a«Store.gets it» }
    override fun <K> get(k: K): T? =
        a
            .b«Store.get»()
    companion object { fun of() = a«Store.of» }
}
fun List<Int>.sum() = a«List.sum»
fun interface I { fun m(a«I.m»: Int) }
`,
	"a.cs": `namespace A.B {
#region it's
[Serializable] public class Store<T> : B where T : class, new() {
    int n = a«Store»;
    public int Size { get; set; } = a«Store.Size»;
    public bool Empty => a«Store.Empty»;
    public Store() : base(a«Store.Store») { }
    [Http("a«Store.Get»")]
    public async Task<(int, T)> Get<K>(K k) { var s = @"\"" }" + $"{f("}")} {{" + """ " } """; a«Store.Get»; }
    public (int, int) Pair() => a«Store.Pair»;
    public T this[int i] { get { a«Store.this[]»; } }
    public static bool operator ==(S a, S b) => a«Store.operator==»;
}
#endregion
}
`,
	"a.c": `#define MAX(a) { \
	a«MAX»
typedef struct { int a«row»; } row;
struct node { int (*f)(int a«node»); };
static int table[] = { a«table» };
#ifdef A
int f(int a) {
#else
int f(long a«f») {
#endif
	return '}' + a«f»;
}
#if 0
it's { a«»
#endif
static struct node *
__attribute__((cold)) g(void) LOCKED(m)
{ a«g»; }
int h(int a«h»);
void (*handler(void))(int) { a«handler»; }
`,
	"a.cpp": `namespace n { extern "C" {
template <class T, int N = 1> class API Store final : public B<T> {
  Q_OBJECT
 public:
  Store() : a{1}, b(2) { a«Store.Store»; }
  bool operator()(int) const { return 1'000 < a«Store.operator()»; }
  Store& operator=(Store&& a«Store.operator=») = default;
  friend bool operator!=(S, S) { a«Store.operator!=»; }
  S& operator&=(S) { a«Store.operator&=»; }
  int n«Store»;
};
template <class T> Store<T>::~Store() { a«Store.~Store»; }
std::function<void(int)> Store::get() const noexcept(true) { R"x(})" )x"; a«Store.get»; }
TEST(Store, Get) { a«TEST(Store,Get)»; }
} }
`,
	"a.rb": `module M
  LIMIT = a«M.LIMIT»
  class Store < Base«M.Store»
    def self.find(a) = a«M.Store.find»
    def get?(a,
      b«M.Store.get?»)
      x = <<~SQL + 'a'
def fake' a«M.Store.get?»
      SQL
      split /'/, %w[( "], "#{h["}"]}", ?", $'
    rescue A«M.Store.get?»
    end
=begin
    def hidden a«»
=end
    class << self
      private def []=(a); a«M.Store.[]=»; end
    end
    def /(o)
      a«M.Store./»
    end
  end
end
`,
	"a.php": `<p>it's {</p><?php
namespace A;
use function b«»;
final class Store extends B {
    const N = a«Store»;
    #[Route('a«Store.get»')]
    public static function &get(int $a): ?array { # it's }
        $s = <<<EOT
        } it's a«Store.get»
        EOT;
        return function () use ($a) { Store::class; a«Store.get»; };
    }
}
if (!function_exists('f')) { function f() { ?> it's } <?php a«f»; } }
`,
	"a.swift": `import A
@MainActor final class Store<T>: B {
    var size = a«Store»
    var empty: Bool { a«Store.empty» }
    init?(a: Int) { a«Store.init» }
    @objc
    class func get<K>(_ k: K) async throws -> T?
        where K: P {
        "\(f("}"))" + #"}"\"# + a«Store.get»
    }
    static func == (a: S, b: S) -> Bool { a«Store.==» }
}
#if os(iOS)
extension Store: P { func put() { a«Store.put» } }
#endif
protocol P {
    func m(a«P.m»: Int) -> Int?
    func n(a«P.n»: Int)
}
`,
	"a.sh": `a«»
f() {
	cat <<EOF
}
fake() { a«f»
EOF
	case $1 in a) echo "}" ;; esac
}
function git::up { a«git::up»; }
if a; then g() ( a«g» ); fi
`,
}
