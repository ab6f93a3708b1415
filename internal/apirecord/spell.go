package main

import (
	"fmt"
	"go/types"
	"iter"
	"slices"
	"strings"
)

// speller writes types as Go does, but without the names of parameters and type
// parameters, which no user's program can depend on.
type speller struct {
	pkg   *types.Package        // whose names need no qualifier
	reach func(*types.TypeName) // told of each named type
}

func (s speller) typ(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return s.named(t)
	case *types.TypeParam:
		return fmt.Sprint("$", t.Index())
	case *types.Pointer:
		return "*" + s.typ(t.Elem())
	case *types.Slice:
		return "[]" + s.typ(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.typ(t.Elem()))
	case *types.Map:
		return "map[" + s.typ(t.Key()) + "]" + s.typ(t.Elem())
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + s.typ(t.Elem())
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Struct:
		var fields []string
		for i := range t.NumFields() {
			fields = append(fields, s.field(t.Field(i), t.Tag(i)))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		return s.methodsAndTerms(t)
	default:
		return types.TypeString(t, (*types.Package).Name)
	}
}

func (s speller) named(t *types.Named) string {
	s.reach(t.Obj())
	name := t.Obj().Name()
	if pkg := t.Obj().Pkg(); pkg != nil && pkg != s.pkg {
		name = shortPath(pkg) + "." + name
	}
	return name + bracketed(each(t.TypeArgs().Types(), s.typ))
}

// field includes the tag, which names a JSON key.
func (s speller) field(field *types.Var, tag string) string {
	spelt := field.Name() + " " + s.typ(field.Type())
	if field.Embedded() {
		spelt = "embedded " + s.typ(field.Type())
	}
	if tag != "" {
		spelt += fmt.Sprintf(" %#q", tag)
	}
	return spelt
}

func (s speller) methodsAndTerms(t *types.Interface) string {
	parts := each(t.Methods(), func(method *types.Func) string {
		if !method.Exported() {
			return "unexported methods"
		}
		return method.Name() + s.signature(method.Signature())
	})
	for embedded := range t.EmbeddedTypes() {
		if inner, ok := embedded.Underlying().(*types.Interface); !ok || !inner.IsMethodSet() {
			parts = append(parts, s.typ(embedded))
		}
	}
	if len(parts) == 0 {
		return "any"
	}
	slices.Sort(parts)
	return "interface{" + strings.Join(slices.Compact(parts), "; ") + "}"
}

func (s speller) signature(f *types.Signature) string {
	typeOf := func(v *types.Var) string { return s.typ(v.Type()) }
	params, results := each(f.Params().Variables(), typeOf), each(f.Results().Variables(), typeOf)
	if last := len(params) - 1; f.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	spelt := s.typeParams(f.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return spelt
	case 1:
		return spelt + " " + results[0]
	}
	return spelt + " (" + strings.Join(results, ", ") + ")"
}

func (s speller) typeParams(list *types.TypeParamList) string {
	return bracketed(each(list.TypeParams(), func(p *types.TypeParam) string { return s.typ(p) + " " + s.typ(p.Constraint()) }))
}

func bracketed(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func each[T any](items iter.Seq[T], spell func(T) string) (parts []string) {
	for item := range items {
		parts = append(parts, spell(item))
	}
	return parts
}
