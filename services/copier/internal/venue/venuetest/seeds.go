//go:build !full

package venuetest

const playSeeds = 2
