package schedule

import "slices"

// A queue knows which jobs are ready, and what each of the others waits for.
type queue struct {
	// ready is sorted, so the most urgent job comes first.
	ready []int
	// waitingFor counts each job's needs that have yet to pass.
	waitingFor []int
	neededBy   [][]int
	skipped    []bool
}

func newQueue(jobs []Job) *queue {
	q := &queue{waitingFor: make([]int, len(jobs)), neededBy: make([][]int, len(jobs)), skipped: make([]bool, len(jobs))}
	for i, job := range jobs {
		q.waitingFor[i] = len(job.Needs)
		for _, need := range job.Needs {
			q.neededBy[need] = append(q.neededBy[need], i)
		}
		if len(job.Needs) == 0 {
			q.ready = append(q.ready, i)
		}
	}
	return q
}

// take removes the most urgent ready job that is allowed.
func (q *queue) take(allowed func(job int) bool) (job int, found bool) {
	at := slices.IndexFunc(q.ready, allowed)
	if at < 0 {
		return 0, false
	}
	job = q.ready[at]
	q.ready = slices.Delete(q.ready, at, at+1)
	return job, true
}

// end returns the jobs that can no longer run, since job did not pass.
func (q *queue) end(job int, passed bool) (skipped []int) {
	for _, next := range q.neededBy[job] {
		switch {
		case q.skipped[next]:
		case !passed:
			q.skipped[next] = true
			skipped = append(append(skipped, next), q.end(next, false)...)
		case q.waitingFor[next] == 1:
			at, _ := slices.BinarySearch(q.ready, next)
			q.ready = slices.Insert(q.ready, at, next)
		default:
			q.waitingFor[next]--
		}
	}
	return skipped
}
