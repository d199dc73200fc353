"""Where our compiled code departs from Numba's usual translation.

Kernels compile and run faster, and no result depends on it:

- No index or end of a slice is counted from the end, which spares a test on each of a tick's many look-ups.
- Loops stay as written. Most run two or three times, and LLVM's vectorized and unrolled forms are slower there.
- A kernel is linked and optimized once, inside the entry that calls it, instead of again at each level of calls.
- The commonest steps are written in few instructions, and passes that no kernel needs are left out.

In `@jit` code, whole numbers cannot overflow unnoticed, and an error gets the user's line in its traceback.

This subclasses Numba's internals. Where that fails, kernels get Numba's own translation and `@jit` is not compiled.
"""

import operator
from collections import Counter
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from llvmlite import binding
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import cgutils, compiler
from numba.core.callconv import CPUCallConv
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, CompileResult, DefaultPassBuilder, Flags, StateDict
from numba.core.compiler_machinery import CompilerPass, PassManager, register_pass
from numba.core.cpu import CPUContext
from numba.core.errors import ForceLiteralArg, TypingError
from numba.core.ir import Assign, Expr, Loc, Var
from numba.core.lowering import Lower
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NativeLowering
from numba.core.typing import Signature
from numba.np.arrayobj import load_item, store_item

from .bundles import ADDRESS, bundles_in, mark_as_fixed
from .whole_numbers import OPERATORS, WholeNumbers

# Numba's passes for what no kernel has, such as whole-array expressions and counted references.
_NEEDLESS = {
    "WithLifting",
    "RewriteDynamicRaises",
    "MakeFunctionToJitFunction",
    "InlineInlinables",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "NopythonRewrites",
    "NoPythonSupportedFeatureValidation",
    "IRLegalization",
    "AnnotateTypes",
    "DumpParforDiagnostics",
}


def _unsigned(index: types.Type) -> types.Type:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


def _from_the_start(signature: Signature) -> Signature:
    container, index, *value = signature.args
    if not isinstance(container, types.Array):
        return signature
    return signature.replace(args=(container, _unsigned(index), *value))


def _is_row(kind: types.Type) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and kind.layout == "C"


class _KernelCallConv(CPUCallConv):
    """Numba clears the places for a result and an error before each call, though the callee fills what is read."""

    def call_function(
        self,
        builder: IRBuilder,
        callee: Value,
        result: types.Type,
        kinds: Any,
        values: Any,
        attrs: Any = None,
    ) -> tuple[Any, Value]:
        with builder.goto_entry_block():
            answer, error = (builder.alloca(place.pointee) for place in callee.function_type.args[:2])
        arguments = self._get_arg_packer(kinds).as_arguments(builder, values)
        code = builder.call(callee, [answer, error, *arguments], attrs=attrs or ())
        status = self._get_return_status(builder, code, builder.load(error))
        if not isinstance(result, types.Optional):  # only that has a second code for success
            status = status._replace(is_error=cgutils.is_not_null(builder, code))
        return status, self.context.get_returned_value(builder, result, builder.load(answer))


class _KernelContext(CPUContext):
    call_conv = property(_KernelCallConv)


class _Lower(Lower):
    def init(self) -> None:
        super().init()
        assigned = Counter(
            step.target.name for block in self.blocks.values() for step in block.find_insts(Assign)
        )
        for step in self.blocks[self.firstblk].find_insts(Assign):
            if assigned[step.target.name] == 1:  # it has this value everywhere, and so needs no memory
                self._singly_assigned_vars.add(step.target.name)

    def pre_lower(self) -> None:
        super().pre_lower()
        self.context.__class__ = _KernelContext  # each Lower has its own copy of the context
        if not self.fndesc.inline:
            addresses = [argument for argument in self.function.args if argument.type is ADDRESS]
            for address, bundle in zip(addresses, bundles_in(self.fndesc.argtypes), strict=True):
                mark_as_fixed(self.context, address, bundle)

    def lower_expr(self, result: types.Type, expression: Expr) -> Value:
        """Loops over a range, in a fifth of Numba's instructions, and over a row, whose stride is known."""
        if expression.op not in ("getiter", "iternext", "pair_first", "pair_second"):
            return super().lower_expr(result, expression)
        builder, kind = self.builder, self.typeof(expression.value.name)
        if isinstance(kind, types.Pair):
            return builder.extract_value(
                self.loadvar(expression.value.name), int(expression.op == "pair_second")
            )
        if expression.op == "getiter" and _is_row(kind):
            size = self.context.get_abi_sizeof(self.context.get_data_type(kind.dtype))
            place = [1, self.context.data_model_manager[kind].get_field_position("strides"), 0]
            return builder.insert_value(super().lower_expr(result, expression), cgutils.intp_t(size), place)
        if kind not in (types.range_state64_type, types.range_iter64_type):
            return super().lower_expr(result, expression)
        given, made = self.loadvar(expression.value.name), self.context.get_value_type(result)(None)
        first, stop, step = (builder.extract_value(given, k) for k in range(3))
        if expression.op == "getiter":
            parts = [cgutils.alloca_once_value(builder, first), stop, step]
        else:
            now, rises = builder.load(first), builder.icmp_signed(">", step, step.type(0))
            builder.store(builder.add(now, step, flags=["nsw"]), first)
            parts = [now, builder.select(rises, *(builder.icmp_signed(sign, now, stop) for sign in "<>"))]
        for k, part in enumerate(parts):
            made = builder.insert_value(made, part, k)
        return made

    def lower_getitem(
        self, result: types.Type, expression: Expr, value: Var, index: Var, signature: Signature
    ) -> Value:
        if pointer := self._element(value, index):
            array = self.typeof(value.name)
            element = load_item(self.context, self.builder, array, pointer)
            return self.context.cast(self.builder, element, array.dtype, result)
        if _is_row(result) and (self.typeof(value.name), self.typeof(index.name)) == (
            result,
            types.slice2_type,
        ):
            return self._stretch(result, self.loadvar(value.name), self.loadvar(index.name))
        return super().lower_getitem(result, expression, value, index, _from_the_start(signature))

    def lower_setitem(self, target: Var, index: Var, value: Var, signature: Signature) -> Value:
        if pointer := self._element(target, index):
            array, given = self.typeof(target.name), signature.args[2]
            element = self.context.cast(self.builder, self._cast_var(value, given), given, array.dtype)
            return store_item(self.context, self.builder, array, element, pointer)
        return super().lower_setitem(target, index, value, _from_the_start(signature))

    def _stretch(self, kind: types.Array, row: Value, span: Value) -> Value:
        """`row[start:stop]`, where neither is below 0."""
        builder, field = self.builder, self.context.data_model_manager[kind].get_field_position

        def least(a: Value, b: Value) -> Value:
            return builder.select(builder.icmp_unsigned("<", a, b), a, b)

        stop = least(builder.extract_value(span, 1), builder.extract_value(row, [field("shape"), 0]))
        start = least(builder.extract_value(span, 0), stop)
        size, data = builder.sub(stop, start), builder.gep(builder.extract_value(row, field("data")), [start])
        for place, part in ((field("data"), data), (field("nitems"), size), ([field("shape"), 0], size)):
            row = builder.insert_value(row, part, place)
        return row

    def _element(self, container: Var, index: Var) -> Value | None:
        """The address of one element of a contiguous array, in a fifth of Numba's instructions."""
        array, indices = self.typeof(container.name), self.typeof(index.name)
        kinds = list(indices) if isinstance(indices, types.BaseTuple) else [indices]
        if not (isinstance(array, types.Array) and array.layout == "C" and array.ndim == len(kinds)):
            return None
        if self.context.enable_boundscheck or not all(isinstance(kind, types.Integer) for kind in kinds):
            return None
        builder, parts, given = self.builder, self.loadvar(container.name), self.loadvar(index.name)
        field = self.context.data_model_manager[array].get_field_position
        values = cgutils.unpack_tuple(builder, given) if isinstance(indices, types.BaseTuple) else [given]
        offset, *others = [
            self.context.cast(builder, *x, types.uintp) for x in zip(values, kinds, strict=True)
        ]
        for axis, value in enumerate(others, 1):
            offset = builder.add(
                builder.mul(offset, builder.extract_value(parts, [field("shape"), axis])), value
            )
        return builder.gep(builder.extract_value(parts, field("data")), [offset])


class _KernelLibrary(JITCodeLibrary):
    """Keeps its functions as they were written, for an entry to link. It makes no machine code."""

    _shared_module: binding.ModuleRef | None

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        pass

    def finalize(self) -> None:
        self._finalized = True

    def _link_into(self, module: binding.ModuleRef, seen: set[object]) -> None:
        """Add all that this library calls, at any depth."""
        for library in self._linking_libraries:
            if not isinstance(library, _KernelLibrary):
                module.link_in(library._get_module_for_linking(), preserve=True)
            elif library not in seen:
                seen.add(library)
                module.link_in(library._final_module, preserve=True)
                library._link_into(module, seen)

    def _get_module_for_linking(self) -> binding.ModuleRef:
        """The kernel with all that it calls, for a caller that has Numba's own translation."""
        if self._shared_module is None:
            module = self._final_module.clone()
            self._link_into(module, set())
            for function in module.functions:
                if not function.is_declaration and function.linkage == binding.Linkage.external:
                    function.linkage = "linkonce_odr"
            self._shared_module = module
        return self._shared_module


class _EntryLibrary(_KernelLibrary):
    def finalize(self) -> None:
        module = self._final_module
        own = {function.name for function in module.functions if not function.is_declaration}
        self._link_into(module, set())
        for function in module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = options.loop_unrolling = options.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(module, builder)
        module.verify()
        self._shared_module = module
        self._finalize_final_module()


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "operantlab_lowering"
    lowering_class = _Lower

    def run_pass(self, state: StateDict) -> bool:
        is_kernel = state.flags.no_compile = state.flags.no_cpython_wrapper
        library = _KernelLibrary if is_kernel else _EntryLibrary
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        super().run_pass(state)
        if is_kernel:  # Numba finds a callee by the built-in function that calls it, so any new one will do
            state.cr = state.cr._replace(cfunc=[].copy)
            state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


class _SharedFlags(Flags):
    """Numba compiles a callee anew for each caller with other flags, so all callers show it these."""

    __hash__ = object.__hash__


_FLAGS = _SharedFlags()
_FLAGS.nrt, _FLAGS.error_model, _FLAGS.forceinline = False, "numpy", True


class _Passes(PassManager):
    def _runPass(self, index: int, step: CompilerPass, state: StateDict) -> None:
        """Numba would also time, announce and check each pass, which takes longer than most of them do."""
        step.analysis = self._analysis
        with ConfigStack().enter(_FLAGS):
            step.run_pass(state)


def replace_lowering(pipeline: PassManager, lowering: type) -> None:
    """Put a pass in the place of Numba's own lowering."""
    if all(step is not NativeLowering for step, _ in pipeline.passes):
        raise LookupError("this Numba's pipeline has no NativeLowering.")
    pipeline.passes = [(lowering if step is NativeLowering else step, job) for step, job in pipeline.passes]


class Compiler(CompilerBase):
    """Numba's nopython pipeline, with our lowering until that has failed where Numba's own works."""

    has_failed = False

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._numbas = partial(compiler.Compiler, *arguments, **keywords)

    def compile_extra(self, function: FunctionType) -> CompileResult:
        if Compiler.has_failed:
            return self._numbas().compile_extra(function)
        try:
            return super().compile_extra(function)
        except (TypingError, ForceLiteralArg):  # these come before any lowering
            raise
        except Exception:
            Compiler.has_failed = True  # for the function's callees too
        try:
            return self._numbas().compile_extra(function)
        except Exception:
            Compiler.has_failed = False  # the fault is the function's
            raise

    def define_pipelines(self) -> list[PassManager]:
        pipeline, needless = _Passes("kernel"), _NEEDLESS
        if not any(isinstance(constant, CodeType) for constant in self.state.func_id.code.co_consts):
            needless = needless | {"InlineClosureLikes"}  # it defines no function
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state).passes
        pipeline.passes = [(step, job) for step, job in passes if step.__name__ not in needless]
        replace_lowering(pipeline, _Lowering)
        pipeline.finalize()
        return [pipeline]


class _CallConv(CPUCallConv):
    """Numba gives a line to few errors. Here each gets the line that its builder is translating."""

    def return_user_exc(
        self,
        builder: IRBuilder,
        exc: type,
        exc_args: tuple[object, ...] | None = None,
        loc: Loc | None = None,
        func_name: str | None = None,
    ) -> None:
        if lower := getattr(builder, "lower", None):  # not in Numba's own functions, which lines share
            loc, func_name = lower.loc, lower.func_ir.func_id.func_name
        super().return_user_exc(builder, exc, exc_args, loc, func_name)


class _Context(CPUContext):
    call_conv = property(_CallConv)


class _LowerWithLines(Lower):
    def pre_lower(self) -> None:
        self.context.__class__ = _Context  # each Lower has its own copy of the context
        self.context.error_model = type(self.context.error_model)(self.context.call_conv)
        self.builder.lower = self
        super().pre_lower()

    def lower_expr(self, result: types.Type, expression: Expr) -> Value:
        operation, operands = self._operation_of(expression)
        if operation not in OPERATORS or not self._are_whole(*operands):
            return super().lower_expr(result, expression)
        kind = types.unliteral(self.fndesc.calltypes[expression].return_type)
        if not isinstance(kind, types.Integer):
            return super().lower_expr(result, expression)
        values = [self._load_as(operand, kind) for operand in operands]
        value = OPERATORS[operation](WholeNumbers(self.context, self.builder, kind), *values)
        return self.context.cast(self.builder, value, kind, result)

    def lower_setitem(self, target: Var, index: Var, value: Var, signature: Signature) -> Value:
        element, given = getattr(self.typeof(target.name), "dtype", None), self._number_type(value)
        if isinstance(element, types.Integer) and isinstance(given, types.Integer):
            WholeNumbers(self.context, self.builder, given).check_fit(self._load_as(value, given), element)
        return super().lower_setitem(target, index, value, signature)

    def _operation_of(self, expression: Expr) -> tuple[object, list[Var]]:
        if expression.op in ("binop", "inplace_binop"):
            operation = expression.fn if expression.op == "binop" else expression.immutable_fn
            return operation, [expression.lhs, expression.rhs]
        if expression.op == "unary":
            return expression.fn, [expression.value]
        if expression.op == "call" and not (expression.kws or expression.vararg):
            called = getattr(self.typeof(expression.func.name), "typing_key", None)
            if called is abs or (called is pow and len(expression.args) == 2):
                return operator.abs if called is abs else operator.pow, expression.args
        return None, []

    def _number_type(self, variable: Var) -> types.Type:
        kind = self.typeof(variable.name)
        return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)

    def _are_whole(self, *variables: Var) -> bool:
        return all(isinstance(self._number_type(each), types.Integer | types.Boolean) for each in variables)

    def _load_as(self, variable: Var, kind: types.Type) -> Value:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)


if not all(hasattr(Lower, name) for name in ("pre_lower", "lower_expr", "lower_setitem")):
    raise ImportError("this Numba would not call the methods that check whole numbers.")


@register_pass(mutates_CFG=True, analysis_only=False)
class LoweringWithLines(NativeLowering):
    _name = "operantlab_lowering_with_lines"
    lowering_class = _LowerWithLines
