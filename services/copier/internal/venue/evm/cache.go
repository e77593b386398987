package evm

import "sync"

// cacheGeneration is half of the most answers that are kept.
const cacheGeneration = 20_000

// cache keeps answers that cannot change, such as a balance in the block with a given hash.
type cache struct {
	mutex        sync.Mutex
	young, older map[any]any
}

// cached reads what is not known yet. An error is not kept. The caller must not change the value.
func cached[T any](c *cache, key any, read func() (T, error)) (T, error) {
	if value, found := c.get(key); found {
		return value.(T), nil
	}
	value, err := read()
	if err == nil {
		c.put(key, value)
	}
	return value, err
}

func (c *cache) get(key any) (any, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	value, found := c.young[key]
	if !found {
		value, found = c.older[key]
	}
	return value, found
}

func (c *cache) put(key, value any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.young == nil || len(c.young) >= cacheGeneration {
		c.young, c.older = map[any]any{}, c.young
	}
	c.young[key] = value
}
