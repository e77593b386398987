package admit

// PretendChecking stands for batches that are on their way to the engine.
func (ad *Admitter) PretendChecking(count int64) { ad.checking.Add(count) }
