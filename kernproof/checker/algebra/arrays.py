"""Normal forms for entries of arrays, and for matrices that multiply vectors.

A constant matrix M that is PSD by its form counts as R @ R.T, for its root R = sqrtm(M). So
u @ M @ v is the inner product of u @ R and v @ R, and M[i,j] that of the rows R[i] and R[j].
"""

from __future__ import annotations

from collections.abc import Sequence

from kernproof.checker.algebra.conditions import Conditions
from kernproof.checker.algebra.entries import has_unknown_matrix, is_generic
from kernproof.checker.algebra.intervals import ANY, NONNEGATIVE, POSITIVE, Interval
from kernproof.checker.algebra.normal_forms import NormalForms
from kernproof.checker.algebra.operations import linear_parts
from kernproof.checker.algebra.terms import UNIT, Atom, Term
from kernproof.checker.failure import insist
from kernproof.claim.arrays import Length, arrays_in, entry, parameter_of, transposed
from kernproof.claim.domains import Domain
from kernproof.claim.expr import ONE, Expr, add, call, multiply, number, parameter
from kernproof.claim.functions import is_entrywise
from kernproof.claim.shapes import Shapes

MAX_COFACTORS = 4  # rows of a matrix whose determinant is written out: it has 4! terms
MAX_CHOICES = 64  # entries of a list that an index chooses from


class Arrays:
    def __init__(
        self, normal: NormalForms, conditions: Conditions, shapes: Shapes, domain: Domain
    ) -> None:
        self._conditions = conditions
        self._normal, self._domain, self.count = normal, domain, shapes.count
        self._defined: set[Expr] = set()
        self._matrices: dict[Atom, Expr] = {}  # M, for the generic entry of M @ v

    def term(self, node: Expr) -> Term:
        """The normal form of a number, or of the generic entry of a vector."""
        op, args = node.op, node.args
        if op == "array":
            return self._atom("entry", node, node)
        for arg in args:
            self.require_defined(arg)
        if op == "@":
            return self._product(node)
        if op in ("det", "trace"):
            return self._determinant(node) if op == "det" else self._trace(node)
        if op in ("slice", "any entry"):
            return self._selection(node)
        return self._entry(args[0], self._indices(node))

    def length(self, axis: Length, vector: Expr) -> Term:
        name = parameter_of(axis)
        return self._normal(parameter(name)) if name else self._normal.algebra.length(axis, vector)

    def part(self, node: Expr, indices: Sequence[Expr]) -> Expr:
        """The entry or row of an operand, which is that operand if it is one number."""
        return entry(node, *indices) if self._normal.shape(node) else node

    def require_defined(self, node: Expr) -> None:
        """Every entry is defined. Those of a matrix are listed only where there is no other way."""
        normal, op, shape = self._normal, node.op, self._normal.shape(node)
        if node in self._defined or op in ("array", "point", "psd"):
            return
        is_listed = op not in _ALWAYS_DEFINED + _CHECKED and not is_generic(shape)
        if op in _OF_OPERANDS and len(shape) == 1 and not is_generic(shape):
            for arg in node.args:  # its own entries are defined only once it is
                self.require_defined(arg)
            if op in ("index", "entry"):
                self._indices(node)
        elif len(shape) < 2 or is_listed:
            for each in normal.entries(node):
                normal(each)
        else:
            for arg in node.args:
                self.require_defined(arg)
            self._require_matrix_operation(node)
        self._defined.add(node)

    def _require_matrix_operation(self, node: Expr) -> None:
        normal, op, last = self._normal, node.op, node.args[-1]
        if op == "/":
            shape = normal.shape(last)
            for divisor in (
                [last] if len(shape) == 2 and is_generic(shape) else normal.entries(last)
            ):
                normal.need(call("!=", divisor, 0), node)
        elif op == "inv" and (split := self.scale_and_matrix(last))[0] != ONE:
            normal.need(call("!=", split[0], 0), node)
            self.require_defined(call("inv", split[1]))
        elif op == "inv" and self.definiteness(last) != POSITIVE:
            for divisor in (
                normal.entries(last.args[0]) if last.op == "diag" else [call("det", last)]
            ):
                normal.need(call("!=", divisor, 0), node)
        elif op == "sqrtm":
            insist(self._has_root(last), f"cannot show that {last} is PSD")
        elif op == "eye":
            normal.need(last >= 1, node)
            insist(normal.is_integer(last), f"{node} needs an integer")
        else:
            insist(op in (*_ALWAYS_DEFINED, "inv"), f"cannot show that {node} is defined")

    # Entries

    def _indices(self, node: Expr) -> list[Expr]:
        """Its indices, shown to be whole and in range."""
        normal, owner = self._normal, node.args[0]
        shape = normal.shape(owner) or (1,)
        if node.op == "index":
            indices = [number(node.data + (self.count(shape[0]) or 0) * (node.data < 0))]
        else:
            indices = list(node.args[1:])
        for index, axis in zip(indices, shape, strict=False):
            insist(normal.is_integer(index), f"in {node}, cannot show that {index} is an integer")
            normal.need(index >= 0, node)
            room = self.length(axis, self._along(owner)) - UNIT - normal(index)
            insist(normal.signs.shows(room, ">="), f"cannot show that {node} is in range")
        return indices

    def _along(self, owner: Expr) -> Expr:
        """A vector that is as long as the first axis."""
        return owner if len(self._normal.shape(owner)) < 2 else transposed(owner).entry(0)

    def _entry(self, owner: Expr, indices: list[Expr]) -> Term:
        """The owner is defined and the indices are in range."""
        normal, op, args, shape = self._normal, owner.op, owner.args, self._normal.shape(owner)
        first, last, whole = indices[0], indices[-1], len(indices) == len(shape)
        if not shape:
            return normal(owner)
        if not whole and shape[1] == 1:
            return self._entry(owner, [first, number(0)])
        if whole and len(shape) == 2 and self._is_factored(owner):
            root = call("sqrtm", owner)
            term = normal(call("dot", entry(root, first), entry(root, last)))
            if normal(first) == normal(last):
                normal.signs.learn(term, self.definiteness(owner))
            return term
        if op == "transpose" and whole:
            return self._entry(args[0], indices[::-1])
        if op in ("array", "sqrtm") or (op == "transpose" and args[0].op in ("array", "sqrtm")):
            terms = tuple(normal.algebra.canonical(normal(index)) for index in indices)
            term = self._atom(_atom_kind(owner), entry(owner, *indices), owner, terms)
            if op == "array":
                self._conditions.assume_at_part(owner, lambda array: entry(array, *indices))
            return term
        value = normal(first).rational
        if op == "point" and value is not None:
            return normal.coordinate(owner.entry(int(value)), int(value))
        if op == "point" and len(self._domain.blocks) == 1:
            bounds = Interval.of(self._domain.lines[0])
            atom = normal.algebra.atom(
                "entry", (normal(first),), lambda: entry(owner, first), bounds, owner
            )
            atom.points |= owner.points
            return atom.term
        return normal(self._by_definition(owner, indices, whole))

    def _by_definition(self, owner: Expr, indices: list[Expr], whole: bool) -> Expr:
        normal, op, args, shape = self._normal, owner.op, owner.args, self._normal.shape(owner)
        first, last = indices[0], indices[-1]
        if is_entrywise(owner) and op != "where":
            return owner.with_args(self.part(arg, indices) for arg in args)
        if op in ("index", "entry") and len(normal.shape(args[0])) == 2:  # a row of a matrix
            return entry(args[0], *self._indices(owner), first)
        if op == "slice":
            start = range(self.count(normal.shape(args[0])[0]) or 0)[slice(*owner.data)][0]
            return entry(args[0], first + start)
        if op == "@" and len(shape) == 1 and not has_unknown_matrix(owner):
            is_left = len(normal.shape(args[0])) == 2
            matrix, vector = args if is_left else (transposed(args[1]), args[0])
            return call("dot", entry(matrix, first), vector)
        insist(whole, f"the rows of {owner} are not known")
        if op == "@" and len(shape) == 2:
            return call("dot", entry(args[0], first), entry(transposed(args[1]), last))
        if op == "outer":
            return self.part(args[0], [first]) * self.part(args[1], [last])
        if op in ("eye", "diag"):
            return _same(first, last) * (ONE if op == "eye" else self.part(args[0], [first]))
        if op == "inv" and args[0].op == "diag":
            return _same(first, last) / self.part(args[0].args[0], [first])
        return self._chosen(self._listed(owner), indices, shape)

    def _listed(self, owner: Expr) -> list[Expr]:
        """The entries of a small array, row by row."""
        shape = self._normal.shape(owner)
        if owner.op != "inv":
            insist(not is_generic(shape), f"the entries of {owner} are not known")
            return self._normal.entries(owner)
        rows = self._rows(owner.args[0])
        return [
            (-1) ** (i + j) * _expanded(_minor(rows, j, i)) / call("det", owner.args[0])
            for i in range(len(rows))
            for j in range(len(rows))
        ]

    def _chosen(self, entries: list[Expr], indices: list[Expr], shape: Sequence[Length]) -> Expr:
        columns = self.count(shape[-1]) or 0
        place = indices[0] * columns + indices[1] if indices[1:] else indices[0]
        if (value := self._normal(place).rational) is not None:
            return entries[int(value)]
        insist(len(entries) <= MAX_CHOICES, "there are too many entries to choose from")
        places = (divmod(k, columns)[-len(indices) :] for k in range(len(entries)))
        return add(
            multiply([*map(_same, indices, map(number, place)), each])
            for place, each in zip(places, entries, strict=True)
        )

    def _rows(self, matrix: Expr) -> list[list[Expr]]:
        size = self.count(self._normal.shape(matrix)[0]) or 0
        insist(0 < size <= MAX_COFACTORS, f"the entries of {matrix} cannot be written out")
        return [[entry(matrix, number(i), number(j)) for j in range(size)] for i in range(size)]

    def _selection(self, node: Expr) -> Term:
        """The generic entry of a slice, or any one entry."""
        normal, (owner,) = self._normal, node.args
        if not normal.shape(owner):
            return normal(owner)
        if node.op == "slice" and not normal.shape(node):
            return normal(self._by_definition(node, [number(0)], whole=True))
        is_row = owner.op in ("index", "entry") and owner.args[0].op == "array"
        if owner.op == "array" or (is_row and node.op == "any entry"):
            term, array = self._atom("entry", node, node), owner.args[0] if is_row else owner

            def part(other: Expr) -> Expr:
                return node.with_args(
                    [owner.with_args([other, *owner.args[1:]]) if is_row else other]
                )

            self._conditions.assume_at_part(array, part)
            return term
        insist(node.op == "slice", f"{node} needs a vector parameter")
        if owner.op == "point":
            return normal.coordinate(node, 0)
        insist(is_entrywise(owner), f"the entries of {node} are not known")
        parts = (node.with_args([arg]) if normal.shape(arg) else arg for arg in owner.args)
        return normal(owner.with_args(parts))

    def _atom(
        self, op: str, node: Expr, key: object, args: tuple[Term, ...] = (), bounds: Interval = ANY
    ) -> Term:
        atom = self._normal.algebra.atom(op, args, lambda: node, bounds, (key, len(args)))
        atom.axis = next(iter(self._normal.shape(node)), None)
        atom.points |= key.points if isinstance(key, Expr) else frozenset()
        return atom.term

    # Products

    def _product(self, node: Expr) -> Term:
        """A matrix times a vector, on either side."""
        normal, (left, right) = self._normal, node.args
        if len(normal.shape(left)) == 2:
            return self._times(left, right)
        return self._times(transposed(right), left)

    def _times(self, matrix: Expr, vector: Expr) -> Term:
        normal = self._normal
        flipped = matrix.op == "transpose"
        plain = matrix.args[0] if flipped else matrix
        op, args, (rows, columns) = plain.op, plain.args, normal.shape(matrix)

        def applied(factor: Expr, operand: Expr) -> Expr:
            return operand @ factor if flipped else factor @ operand

        if self._is_factored(plain):
            root = call("sqrtm", plain)
            return normal(root @ (vector @ root))
        if op in ("eye", "diag"):
            return normal(vector if op == "eye" else args[0] * vector)
        if op == "inv" and args[0].op == "diag":
            return normal(vector / args[0].args[0])
        if op == "inv" and (split := self.scale_and_matrix(args[0]))[0] != ONE:
            return normal(applied(call("inv", split[1]), vector) / split[0])
        if op == "outer":
            return normal(args[flipped] * call("dot", args[not flipped], vector))
        if op == "@":
            return normal(applied(args[flipped], applied(args[not flipped], vector)))
        matrices = [len(normal.shape(arg)) == 2 for arg in args]
        scales = (op == "*" and sum(matrices) == 1) or (op == "/" and not matrices[1])
        if scales or (op in ("+", "neg") and all(matrices)):
            pairs = zip(args, matrices, strict=True)
            return normal(plain.with_args(applied(a, vector) if is_it else a for a, is_it in pairs))
        if rows == 1:
            return normal(call("dot", matrix.entry(0), vector))
        if isinstance(columns, int):
            pairs_of_columns = enumerate(normal.entries(vector))
            return normal(add(transposed(matrix).entry(j) * each for j, each in pairs_of_columns))
        insist(op in ("array", "sqrtm", "inv") and not plain.points, f"{matrix} is not constant")
        return Term.sum(
            c * self._image(matrix, part, vector) for c, part in linear_parts(normal(vector))
        )

    def _image(self, matrix: Expr, part: Term, vector: Expr) -> Term:
        """The generic entry of the matrix times one monomial."""
        operand = vector**0 if part == UNIT else part.expr()
        node = operand @ matrix.args[0] if matrix.op == "transpose" else matrix @ operand
        atom = self._normal.algebra.atom("image", (part,), lambda: node, key=matrix)
        atom.axis, self._matrices[atom] = self._normal.shape(matrix)[0], matrix
        return atom.term

    def sum(self, vector: Expr) -> Term:
        """The sum over a generic entry, with matrices spread evenly over the two factors."""
        normal = self._normal
        term, length = normal(vector), self.length(normal.shape(vector)[0], vector)
        if not any(atom in self._matrices for atom in term.atoms):
            return normal.algebra.sum(term, length)
        return Term.sum(
            c * (self._moved(part) or normal.algebra.sum(part, length))
            for c, part in linear_parts(term)
        )

    def _moved(self, monomial: Term) -> Term | None:
        """The sum of u*(M @ v) as that of (u @ M)*v, where v has been through more matrices."""
        (powers,) = monomial.parts
        for atom, exponent in powers:
            rest = Term({tuple(power for power in powers if power[0] != atom): 1})
            if exponent == 1 and atom in self._matrices and rest.axis and atom.args[0].axis:
                matrix, excess = self._matrices[atom], self._depth(atom.args[0]) - self._depth(rest)
                if excess > 0 or (excess == 0 and matrix.op == "transpose"):
                    return self.sum((transposed(matrix) @ rest.expr()) * atom.args[0].expr())
        return None

    def _depth(self, term: Term) -> int:
        images = (atom for atom in term.atoms if atom in self._matrices)
        return max((1 + self._depth(atom.args[0]) for atom in images), default=0)

    # Whole matrices

    def scale_and_matrix(self, matrix: Expr) -> tuple[Expr, Expr]:
        """(c, M) with c*M equal to the matrix, where only the number c depends on the points."""
        op, args, shape = matrix.op, matrix.args, self._normal.shape
        parts = [self.scale_and_matrix(a) if shape(a) else (a, ONE) for a in args if matrix.points]
        cores = [core for _, core in parts if core != ONE]
        is_linear = op == "+" and len(cores) == len(args) and len(set(cores)) == 1
        is_scaled = len(cores) == 1 and (op == "*" or (op == "/" and not shape(args[1])))
        if not (is_linear or is_scaled) or cores[0].points:
            return ONE, matrix
        return matrix.with_args(scale for scale, _ in parts), cores[0]

    def _determinant(self, node: Expr) -> Term:
        normal, (matrix,) = self._normal, node.args
        size = self.count(normal.shape(matrix)[0])
        if matrix.op == "diag":
            return normal(call("prod", matrix.args[0]))
        if matrix.op == "eye":
            return UNIT
        scale, core = self.scale_and_matrix(matrix)
        if scale != ONE:
            rows = self.length(normal.shape(core)[0], self._along(core)).expr()
            return normal(scale**rows * call("det", core))
        if matrix.op == "inv":
            return normal(1 / call("det", matrix.args[0]))
        if size and size <= MAX_COFACTORS and not self._is_factored(matrix):
            return normal(_expanded(self._rows(matrix)))
        return self._atom("root", node, node, bounds=self.definiteness(matrix))

    def _trace(self, node: Expr) -> Term:
        normal, (matrix,) = self._normal, node.args
        if matrix.op in ("diag", "outer"):
            return normal(call("sum", multiply(matrix.args)))
        if matrix.op == "@" and "outer" in (matrix.args[0].op, matrix.args[1].op):
            pair, other = sorted(matrix.args, key=lambda arg: arg.op != "outer")
            return normal(pair.args[1] @ other @ pair.args[0])
        size = normal.shape(matrix)[0]
        if isinstance(size, int):
            return normal(add(entry(matrix, number(i), number(i)) for i in range(size)))
        return self._atom("root", node, node, bounds=self.definiteness(matrix))

    def _has_root(self, matrix: Expr) -> bool:
        return not matrix.points and self.definiteness(matrix) != ANY

    def _is_factored(self, matrix: Expr) -> bool:
        """Whether it is read as the square of its root. Other forms have a shorter definition."""
        plain = matrix.args[0] if matrix.op == "inv" else matrix
        is_open = plain.op not in ("diag", "eye", "outer", "sqrtm")
        return is_open and bool(arrays_in(matrix)) and self._has_root(matrix)

    def definiteness(self, matrix: Expr) -> Interval:
        """POSITIVE or NONNEGATIVE, if the form of a defined matrix shows that it is symmetric and
        that its eigenvalues are so; else ANY. One number stands for the matrix filled with it."""
        normal, op, args = self._normal, matrix.op, matrix.args
        if not normal.shape(matrix):
            return ANY if self._sign(matrix) == ANY else NONNEGATIVE
        if op == "array":
            return {"definite": POSITIVE, "psd": NONNEGATIVE}.get(matrix.data.kind, ANY)
        if op in ("eye", "diag"):
            return POSITIVE if op == "eye" else self._sign(args[0])
        if op in ("transpose", "sqrtm", "inv"):
            sign = self.definiteness(args[0])
            return POSITIVE if op == "inv" and sign != ANY else sign
        if op == "outer":
            return NONNEGATIVE if args[0] == args[1] else ANY
        if op == "@":
            return self._of_congruence(_chain(matrix))
        if op == "+":
            signs = list(map(self.definiteness, args))
            return ANY if ANY in signs else POSITIVE if POSITIVE in signs else NONNEGATIVE
        if op == "*" or (op == "/" and not normal.shape(args[1])):  # Schur's product theorem
            signs = [self.definiteness(a) if normal.shape(a) else self._sign(a) for a in args]
            return ANY if ANY in signs else NONNEGATIVE if NONNEGATIVE in signs else POSITIVE
        return ANY

    def _of_congruence(self, factors: list[Expr]) -> Interval:
        """A @ M @ A.T is PSD if M is."""
        while len(factors) > 1:
            first, last = factors[0], factors[-1]
            if last != transposed(first) and (first != last or self.definiteness(first) == ANY):
                return ANY
            factors = factors[1:-1]
        return ANY if factors and self.definiteness(factors[0]) == ANY else NONNEGATIVE

    def _sign(self, values: Expr) -> Interval:
        entries = self._normal.entries(values)
        if all(self._normal.shows(each > 0) for each in entries):
            return POSITIVE
        return NONNEGATIVE if all(self._normal.shows(each >= 0) for each in entries) else ANY


_ALWAYS_DEFINED = ("+", "*", "neg", "@", "transpose", "outer", "diag", "exp", "abs")
_OF_OPERANDS = ("@", "index", "entry", "slice")
_CHECKED = ("/", "inv", "sqrtm", "eye")


def _atom_kind(owner: Expr) -> str:
    return "root" if "sqrtm" in (owner.op, *(arg.op for arg in owner.args)) else "entry"


def _chain(product: Expr) -> list[Expr]:
    if product.op != "@":
        return [product]
    return [factor for arg in product.args for factor in _chain(arg)]


def _same(first: Expr, second: Expr) -> Expr:
    return call("where", call("==", first, second), 1, 0)


def _minor(rows: list[list[Expr]], i: int, j: int) -> list[list[Expr]]:
    return [row[:j] + row[j + 1 :] for k, row in enumerate(rows) if k != i]


def _expanded(rows: list[list[Expr]]) -> Expr:
    """The determinant, by Laplace's expansion."""
    if not rows:
        return ONE
    return add((-1) ** j * each * _expanded(_minor(rows, 0, j)) for j, each in enumerate(rows[0]))
