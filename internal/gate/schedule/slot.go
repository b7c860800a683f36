package schedule

import "context"

// A slotHolder takes the Slot for the jobs that need it, while the others go on.
type slotHolder struct {
	slot  Slot
	asked bool
	// arrival is nil unless a wait is under way.
	arrival chan func()
	// release is nil unless the slot is held.
	release  func()
	jobsLeft int
}

func newSlotHolder(slot Slot, jobs []Job) *slotHolder {
	h := &slotHolder{slot: slot}
	for _, job := range jobs {
		if job.NeedsSlot {
			h.jobsLeft++
		}
	}
	return h
}

// admits reports whether the job may start now, and asks for the slot if need be.
func (h *slotHolder) admits(ctx context.Context, job Job) bool {
	if !job.NeedsSlot || h.slot == nil {
		return true
	}
	if !h.asked {
		h.asked = true
		if release, taken := h.slot.Try(); taken {
			h.release = release
		} else {
			arrival := make(chan func(), 1)
			go func() { arrival <- h.slot.Wait(ctx) }()
			h.arrival = arrival
		}
	}
	return h.arrival == nil
}

func (h *slotHolder) arrived(release func()) {
	h.arrival, h.release = nil, release
	h.releaseIfUnused()
}

func (h *slotHolder) jobEnded(job Job) {
	if job.NeedsSlot {
		h.jobsLeft--
		h.releaseIfUnused()
	}
}

func (h *slotHolder) releaseIfUnused() {
	if h.jobsLeft == 0 && h.release != nil {
		h.release()
		h.release = nil
	}
}

// close ends a wait that the context has cut short.
func (h *slotHolder) close() {
	if h.arrival != nil {
		h.arrived(<-h.arrival)
	}
}
