package tokens

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/tiktoken-go/tokenizer/codec"
)

// o200k takes some 50 ms to load, so hooks must not count.
var o200k = sync.OnceValue(load)

// LoadAhead starts to load the vocabulary, for a caller that has slow work to do before it counts.
func LoadAhead() { go o200k() }

// The garbage collector allows garbage in proportion to the heap, which is small before the vocabulary is loaded and large after.
const (
	gcPercentBefore = 200
	gcPercentAfter  = 20
	// softMemoryLimit brings the collections back early when huge files have changed.
	softMemoryLimit = 256 << 20
)

var isPaced atomic.Bool

// PaceCollector sets the whole process's garbage collector for a command that reads much, writes one brief and ends.
func PaceCollector() {
	isPaced.Store(true)
	debug.SetGCPercent(gcPercentBefore)
	debug.SetMemoryLimit(softMemoryLimit)
}

func load() *codec.Codec {
	if isPaced.Load() {
		runtime.GC() // The vocabulary then takes the place of earlier garbage.
		defer debug.SetGCPercent(gcPercentAfter)
	}
	return codec.NewO200kBase()
}
