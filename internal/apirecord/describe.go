package main

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// describe returns a line for each fact that a user's program can depend on, so
// that an incompatible change removes a line and a compatible one only adds lines.
func describe(packages []*types.Package) []string {
	d := describer{seen: map[*types.TypeName]bool{}}
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				d.object(object)
			}
		}
	}
	return d.lines
}

type describer struct {
	lines []string
	seen  map[*types.TypeName]bool
}

func (d *describer) add(pkg *types.Package, fact string) {
	d.lines = append(d.lines, "pkg "+shortPath(pkg)+", "+fact)
}

// shortPath leaves out the host and owner, which would start every line.
func shortPath(pkg *types.Package) string {
	if parts := strings.SplitN(pkg.Path(), "/", 3); len(parts) == 3 && strings.Contains(parts[0], ".") {
		return parts[2]
	}
	return pkg.Path()
}

func (d *describer) object(object types.Object) {
	pkg, name := object.Pkg(), object.Name()
	s := speller{pkg, d.reach}
	switch object := object.(type) {
	case *types.Const:
		d.add(pkg, fmt.Sprintf("const %s %s = %s", name, s.typ(object.Type()), object.Val().ExactString()))
	case *types.Var:
		d.add(pkg, "var "+name+" "+s.typ(object.Type()))
	case *types.Func:
		d.add(pkg, "func "+name+s.signature(object.Signature()))
	case *types.TypeName:
		if alias, ok := object.Type().(*types.Alias); ok {
			d.add(pkg, "type "+name+s.typeParams(alias.TypeParams())+" = "+s.typ(alias.Rhs()))
		} else if named, ok := object.Type().(*types.Named); ok {
			d.named(s, named)
		}
	}
}

// reach describes a type that the API mentions and a user cannot name: its
// exported fields and methods can still be used.
func (d *describer) reach(name *types.TypeName) {
	if name.Pkg() != nil && (!name.Exported() || isInternal(name.Pkg().Path())) && !d.seen[name] {
		d.seen[name] = true
		d.object(name)
	}
}

func (d *describer) named(s speller, t *types.Named) {
	head := "type " + t.Obj().Name() + s.typeParams(t.TypeParams())
	switch under := t.Underlying().(type) {
	case *types.Interface:
		// One line holds every method, since adding one breaks a user's implementation.
		d.add(s.pkg, head+" "+s.typ(under))
		return
	case *types.Struct:
		d.add(s.pkg, head+" struct")
		for _, field := range fieldsOf(t, s) {
			d.add(s.pkg, head+" struct, "+field)
		}
		if isComparable(t) {
			d.add(s.pkg, head+" struct is comparable")
		}
	default:
		d.add(s.pkg, head+" "+s.typ(under))
	}
	onValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f := method.Obj(); f.Exported() {
			receiver := t.Obj().Name()
			if onValue.Lookup(f.Pkg(), f.Name()) == nil {
				receiver = "*" + receiver
			}
			d.add(s.pkg, fmt.Sprintf("method (%s) %s%s", receiver, f.Name(), s.signature(method.Type().(*types.Signature))))
		}
	}
}

// isComparable judges a generic type with comparable type arguments.
func isComparable(t *types.Named) bool {
	if t.TypeParams().Len() == 0 {
		return types.Comparable(t)
	}
	ints := slices.Repeat([]types.Type{types.Typ[types.Int]}, t.TypeParams().Len())
	instance, _ := types.Instantiate(nil, t, ints, false) // fails only if asked to validate
	return types.Comparable(instance)
}

// fieldsOf spells a struct's exported fields, with those that embedded structs promote.
func fieldsOf(t *types.Named, s speller) (fields []string) {
	structs := []*types.Struct{t.Underlying().(*types.Struct)}
	for depth := 0; depth < len(structs); depth++ {
		holder := structs[depth]
		for i := range holder.NumFields() {
			field := holder.Field(i)
			if found, _, _ := types.LookupFieldOrMethod(t, true, field.Pkg(), field.Name()); field.Exported() && found == field {
				spelt := s.field(field, holder.Tag(i))
				if depth > 0 {
					spelt = "promoted " + spelt // A literal cannot set it.
				}
				fields = append(fields, spelt)
			}
			if inner, ok := embeddedStruct(field); ok && !slices.Contains(structs, inner) {
				structs = append(structs, inner)
			}
		}
	}
	return fields
}

func embeddedStruct(field *types.Var) (*types.Struct, bool) {
	t := field.Type().Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem().Underlying()
	}
	inner, ok := t.(*types.Struct)
	return inner, ok && field.Embedded()
}
