// Package sabotage lets the fault suite step the product's clock, and switch off a guard to show that
// its checks can fail. All of that needs the build tag sabotage: in any other build nothing here has
// an effect.
package sabotage

// Guard is a part of the product on which a promise rests.
type Guard string

// The guards that can be switched off.
const (
	// ReadValidation throws away an attempt whose reads have gone stale.
	ReadValidation Guard = "read-validation"
	// Fence keeps a deposed executor from answering and committing.
	Fence Guard = "fence"
	// StoredIntent has the copier store an order before it sends it.
	StoredIntent Guard = "stored-intent"
)

// The variables that a build with the tag reads.
const (
	// GuardVariable names the Guard to switch off.
	GuardVariable = "INDENTURE_SABOTAGE"
	// ClockVariable names a file that holds how far the clock is ahead, such as "-90s".
	ClockVariable = "INDENTURE_SABOTAGE_CLOCK"
)
