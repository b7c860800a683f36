package record

import "reflect"

// widen turns each byte into the character of that number, which JSON can hold.
func widen(raw string) string {
	wide := make([]rune, len(raw))
	for i := range len(raw) {
		wide[i] = rune(raw[i])
	}
	return string(wide)
}

// narrow undoes widen.
func narrow(wide string) string {
	var raw []byte
	for _, r := range wide {
		raw = append(raw, byte(r&0xff))
	}
	return string(raw)
}

// mapStrings returns a copy of value in which every string that JSON would
// hold, map keys too, has been converted.
func mapStrings[T any](value T, convert func(string) string) T {
	convertInPlace(reflect.ValueOf(&value).Elem(), convert)
	return value
}

// convertInPlace writes only to v itself: what v points at is copied first.
func convertInPlace(v reflect.Value, convert func(string) string) {
	converted := func(from reflect.Value) reflect.Value {
		to := reflect.New(from.Type()).Elem()
		to.Set(from)
		convertInPlace(to, convert)
		return to
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			convertInPlace(field, convert)
		}
	case !v.CanSet() || v.IsZero():
	case kind == reflect.String:
		v.SetString(convert(v.String()))
	case kind == reflect.Pointer:
		v.Set(converted(v.Elem()).Addr())
	case kind == reflect.Interface:
		v.Set(converted(v.Elem()))
	case kind == reflect.Slice || kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			convertInPlace(v.Index(i), convert)
		}
	case kind == reflect.Map:
		entries := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			entries.SetMapIndex(converted(key), converted(value))
		}
		v.Set(entries)
	}
}
