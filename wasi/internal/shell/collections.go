package shell

import "maps"

func mapped[From, To any](all []From, fn func(From) To) []To {
	results := make([]To, len(all))
	for i, one := range all {
		results[i] = fn(one)
	}
	return results
}

// with returns a copy of m that has one entry more.
func with[V any](m map[string]V, key string, value V) map[string]V {
	changed := make(map[string]V, len(m)+1)
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}

func without[V any](m map[string]V, key string) map[string]V {
	changed := maps.Clone(m)
	delete(changed, key)
	return changed
}
