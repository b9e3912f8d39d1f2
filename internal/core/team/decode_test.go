package team

import (
	"reflect"
	"testing"

	"handoff/internal/rig/fixture"
)

// eachReference visits every stored field that a plain copy would share with the original.
func eachReference(v reflect.Value, path string, visit func(path string, field reflect.Value)) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				eachReference(value, path+"."+field.Name, visit)
			}
		}
	case reflect.Slice:
		visit(path, v)
		for i := range v.Len() {
			eachReference(v.Index(i), path+"[]", visit)
		}
	case reflect.Map, reflect.Pointer, reflect.Interface:
		visit(path, v)
	default:
	}
}

func TestACloneSharesNothingWithItsAgent(t *testing.T) {
	a, addresses := &Agent{}, map[string]uintptr{}
	eachReference(reflect.ValueOf(a).Elem(), "Agent", func(path string, field reflect.Value) {
		if field.Kind() != reflect.Slice {
			t.Fatalf("%s is a %s, which clone and this test have yet to copy", path, field.Kind())
		}
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		addresses[path] = field.Pointer()
	})
	clone := a.clone()
	if !reflect.DeepEqual(a, clone) {
		t.Errorf("the clone is %+v", clone)
	}
	eachReference(reflect.ValueOf(clone).Elem(), "Agent", func(path string, field reflect.Value) {
		if field.Pointer() == addresses[path] {
			t.Errorf("clone does not copy %s", path)
		}
	})
}

func TestAChangeThatWasNotSavedIsNotReadBack(t *testing.T) {
	db := openStore(t)
	fixture.Must(t, Save(db, &Agent{Scope: "shop", Name: "impl", Ring: Ring{Pasted: []string{"stored"}}}))
	first, err := Get(db, "shop", "impl")
	fixture.Must(t, err)
	first.Held, first.Ring.Pasted[0] = "changed", "changed"
	second, err := Get(db, "shop", "impl")
	if fixture.Must(t, err); second.Held != "" || second.Ring.Pasted[0] != "stored" {
		t.Errorf("the agent is %+v", second)
	}
}
