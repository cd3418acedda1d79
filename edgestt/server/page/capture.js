// An audio worklet. It posts the microphone's samples as 16-bit integers, about ten times a second.

const BLOCK_SAMPLES = Math.round(sampleRate / 10);

registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Int16Array(BLOCK_SAMPLES);
  filled = 0;

  process([channels]) {
    for (const sample of channels[0] ?? []) {
      this.block[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === BLOCK_SAMPLES) {
        this.port.postMessage(this.block.slice().buffer);
        this.filled = 0;
      }
    }
    return true;
  }
});
