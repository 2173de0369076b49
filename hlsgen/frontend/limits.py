"""How large a kernel may be. `docs/language.md` states the same figures."""

from hlsgen.errors import CompileError

MAX_OPERATIONS = 100_000  # after inlining and unrolling; statements have the same limit
MAX_NESTING = 64  # branches and loops inside one another
MAX_CALL_DEPTH = 32
MAX_EXPRESSION_DEPTH = 500  # with those of the calls that led here
MAX_RANK = 4
MAX_ON_CHIP_ELEMENTS = 1 << 20  # in one ROM, local array or private array
MAX_ON_CHIP_BYTES = 64 << 20  # in all of them
MAX_UNROLL_FACTOR = 1024
MAX_CONSTANT_BITS = 1 << 16
MAX_UNTYPED_CASES = 1024  # values that run-time arithmetic on Python integers is followed through

# Of an OpenCL C file. `docs/opencl.md` states these.
MAX_SYNTAX_DEPTH = 2048  # operators and statements inside one another
MAX_TOKENS = 400_000  # in its kernels and what they call, once macros are expanded
MAX_PARSE_SECONDS = 4  # of clang's processor time
MAX_PARSE_BYTES = 1 << 30


class LimitError(CompileError):
    """A kernel is past a limit. No widening of types can cure that, so it ends lowering at once."""
