// Package wavespb holds the messages and services that contracts written for Waves Enterprise use.
package wavespb

//go:generate compile-proto waves.proto
