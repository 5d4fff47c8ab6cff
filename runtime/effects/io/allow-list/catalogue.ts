// What code may use of Node on a worker or on the scout. Whatever is not listed here is treated as `main`.

/**
 * - `free`: it only computes, or all that it does passes through another guard.
 * - `loading`: it reads or changes what each thread has its own of. Packages may do so as they load, and tasks may not.
 * - `network`, `effect`: an outside effect.
 * - `request`: it leads to one of the former.
 * - `native`: an outside effect that also goes round the view of the files.
 * - `main`: only the main thread can do it.
 */
export type Treatment = 'free' | 'loading' | 'request' | 'network' | 'effect' | 'native' | 'main';

/** Members' names, by their treatment. A member that is a primitive can only be read, and needs no entry. */
export type ModuleEntry = Partial<Record<Treatment, string>> & {
  /** For the members that are objects with entries of their own. */
  readonly within?: Readonly<Record<string, ModuleEntry>>;
  /** Within a member, only what is listed is guarded, unless this is set. */
  readonly guardsRest?: true;
  /** It has an allow-list of its own, or holds nothing but constants. */
  readonly isWhollyFree?: true;
};

const ASSERT: ModuleEntry = {
  free: `fail AssertionError ok equal notEqual deepEqual notDeepEqual deepStrictEqual notDeepStrictEqual strictEqual
    notStrictEqual throws rejects doesNotThrow doesNotReject ifError match doesNotMatch CallTracker strict
    partialDeepStrictEqual Assert`,
};

const PATH: ModuleEntry = {
  free: `resolve normalize isAbsolute join relative toNamespacedPath dirname basename extname format parse matchesGlob
    win32 posix _makeLong`,
};

const UTIL: ModuleEntry = {
  free: `_errnoException _exceptionWithHostPort _extend callbackify debug debuglog deprecate format styleText
    formatWithOptions getSystemErrorMap getSystemErrorName getSystemErrorMessage inherits inspect isArray isBoolean
    isBuffer isDeepStrictEqual isNull isNullOrUndefined isNumber isString isSymbol isUndefined isRegExp isObject isDate
    isError isFunction isPrimitive log promisify stripVTControlCharacters toUSVString transferableAbortSignal
    transferableAbortController aborted types parseEnv parseArgs TextDecoder TextEncoder MIMEType MIMEParams
    convertProcessSignalToExitCode getCallSites diff markPromiseAsHandled debounce throttle`,
  main: 'setTraceSigInt',
};

const QUERIES = `resolve resolve4 resolve6 resolveAny resolveCaa resolveCname resolveMx resolveNaptr resolveNs resolvePtr
  resolveSoa resolveSrv resolveTxt resolveTlsa reverse`;

const DNS_PROMISES: ModuleEntry = {
  free: 'getDefaultResultOrder',
  network: `lookup lookupService ${QUERIES}`,
  loading: 'setDefaultResultOrder setServers getServers',
  within: { Resolver: { within: { prototype: { network: QUERIES } } } },
};

const INSPECTOR: ModuleEntry = {
  loading: 'url',
  main: 'open close waitForDebugger console Session Network NetworkResources DOMStorage',
};

const READLINE = 'Interface Readline createInterface';

const STREAM_CLASS: ModuleEntry = { free: 'ReadableState WritableState _fromList from fromWeb toWeb wrap' };

export const WEB_STREAMS = `ReadableStream ReadableStreamDefaultReader ReadableStreamBYOBReader ReadableStreamBYOBRequest
  ReadableByteStreamController ReadableStreamDefaultController TransformStream TransformStreamDefaultController
  WritableStream WritableStreamDefaultWriter WritableStreamDefaultController ByteLengthQueuingStrategy
  CountQueuingStrategy TextEncoderStream TextDecoderStream CompressionStream DecompressionStream`;

const PERFORMANCE_CLASSES = `Performance PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserverEntryList
  PerformanceResourceTiming`;

const TIMERS = 'setTimeout clearTimeout setImmediate clearImmediate setInterval clearInterval';

/** `fetch` reports its timings through `markResourceTiming`. */
export const PERFORMANCE: ModuleEntry = {
  free: 'now timeOrigin toJSON nodeTiming eventLoopUtilization markResourceTiming onresourcetimingbufferfull',
  loading: `mark measure clearMarks clearMeasures clearResourceTimings getEntries getEntriesByName getEntriesByType
    setResourceTimingBufferSize timerify`,
};

export const NAVIGATOR: ModuleEntry = {
  free: 'hardwareConcurrency language languages userAgent platform',
  main: 'locks',
};

export const GLOBALS: ModuleEntry = {
  free: `Object Function Array Number parseFloat parseInt Infinity NaN undefined Boolean String Symbol Date Promise RegExp
    Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError URIError SuppressedError globalThis
    JSON Math Intl Temporal ArrayBuffer SharedArrayBuffer Atomics WebAssembly Uint8Array Int8Array Uint16Array Int16Array
    Uint32Array Int32Array Float16Array Float32Array Float64Array Uint8ClampedArray BigUint64Array BigInt64Array DataView
    Map BigInt Set WeakMap WeakSet Proxy Reflect FinalizationRegistry WeakRef Iterator DisposableStack
    AsyncDisposableStack decodeURI decodeURIComponent encodeURI encodeURIComponent escape unescape eval isFinite isNaN gc
    console process global Buffer URL URLSearchParams URLPattern DOMException QuotaExceededError AbortController
    AbortSignal Event EventTarget CustomEvent CloseEvent ErrorEvent MessageEvent MessageChannel MessagePort TextEncoder
    TextDecoder queueMicrotask structuredClone atob btoa Blob File FormData Headers Request Response fetch WebSocket
    EventSource crypto Crypto CryptoKey SubtleCrypto performance Navigator navigator Storage
    ${TIMERS} ${WEB_STREAMS} ${PERFORMANCE_CLASSES}`,
  loading: 'PerformanceObserver',
  main: 'BroadcastChannel localStorage sessionStorage',
};

export const MODULES: Readonly<Record<string, ModuleEntry>> = {
  _http_agent: { free: 'Agent globalAgent' },
  _http_client: { request: 'ClientRequest' },
  _http_common: {
    free: `_checkInvalidHeaderChar _checkIsHttpToken chunkExpression continueExpression freeParser methods parsers
      HTTPParser isLenient prepareError calculateLenientFlags`,
  },
  _http_incoming: { free: 'IncomingMessage readStart readStop' },
  _http_outgoing: { free: 'parseUniqueHeadersOption validateHeaderName validateHeaderValue OutgoingMessage' },
  _http_server: {
    free: `STATUS_CODES Server ServerResponse setupConnectionsTracking storeHTTPOptions _connectionListener
      httpServerPreClose`,
  },
  _stream_duplex: STREAM_CLASS,
  _stream_passthrough: STREAM_CLASS,
  _stream_readable: STREAM_CLASS,
  _stream_transform: STREAM_CLASS,
  _stream_wrap: { free: 'StreamWrap' },
  _stream_writable: STREAM_CLASS,
  _tls_common: { free: 'SecureContext createSecureContext translatePeerCertificate' },
  _tls_wrap: { free: 'TLSSocket Server createServer connect' },
  assert: ASSERT,
  'assert/strict': ASSERT,
  async_hooks: {
    free: 'AsyncLocalStorage AsyncResource executionAsyncId triggerAsyncId asyncWrapProviders',
    loading: 'createHook executionAsyncResource',
  },
  buffer: {
    free: `Buffer SlowBuffer transcode isUtf8 isAscii btoa atob constants INSPECT_MAX_BYTES Blob File`,
    loading: 'resolveObjectURL',
  },
  child_process: {
    free: 'ChildProcess exec execFile execFileSync execSync fork spawn spawnSync',
    main: '_forkChild',
  },
  cluster: {
    free: '_events Worker',
    loading: 'workers worker settings',
    main: 'setupPrimary setupMaster fork disconnect _setupWorker _getServer',
  },
  console: {
    free: `log warn dir time timeEnd timeLog trace assert clear count countReset group groupEnd table debug info dirxml
      error groupCollapsed Console createTask timeStamp _stdout _stderr _stdoutErrorHandler _stderrErrorHandler _times`,
    main: 'profile profileEnd context',
  },
  constants: { isWhollyFree: true },
  crypto: {
    free: `checkPrime checkPrimeSync createCipher createDecipher createCipheriv createDecipheriv createDiffieHellman
      createDiffieHellmanGroup createECDH createHash createHmac createMac createPrivateKey createPublicKey createSecretKey
      createSign createVerify diffieHellman generatePrime generatePrimeSync getCiphers getCipherInfo getCurves
      getDiffieHellman getHashes getMacs hkdf hkdfSync pbkdf2 pbkdf2Sync generateKeyPair generateKeyPairSync generateKey
      generateKeySync privateDecrypt privateEncrypt publicDecrypt publicEncrypt randomBytes randomFill randomFillSync
      randomInt randomUUID randomUUIDv7 scrypt scryptSync argon2 argon2Sync encapsulate decapsulate parsePKCS12 sign verify
      hash timingSafeEqual getFips fips Certificate Cipher Cipheriv Decipher Decipheriv DiffieHellman DiffieHellmanGroup
      ECDH Hash Hmac KeyObject Sign Verify X509Certificate secureHeapUsed constants webcrypto subtle getRandomValues prng
      pseudoRandomBytes rng`,
    main: 'setEngine setFips',
  },
  dgram: {
    free: 'createSocket',
    main: '_createSocketHandle',
    within: { Socket: { within: { prototype: { network: 'bind connect send' } } } },
  },
  diagnostics_channel: {
    free: 'channel hasSubscribers tracingChannel boundedChannel Channel BoundedChannel',
    loading: 'subscribe unsubscribe',
  },
  dns: {
    ...DNS_PROMISES,
    within: { ...DNS_PROMISES.within, promises: { ...DNS_PROMISES, guardsRest: true } },
  },
  'dns/promises': DNS_PROMISES,
  domain: { free: '_stack Domain', loading: 'createDomain create' },
  events: {
    free: `addAbortListener once on getEventListeners getMaxListeners setMaxListeners listenerCount init EventEmitter
      EventEmitterAsyncResource captureRejections defaultMaxListeners`,
  },
  ffi: {
    free: 'types',
    main: `DynamicLibrary dlopen dlclose dlsym exportArrayBuffer exportArrayBufferView exportString exportBuffer getInt8
      getUint8 getInt16 getUint16 getInt32 getUint32 getInt64 getUint64 getFloat32 getFloat64 getCurrentEventLoop
      getRawPointer setInt8 setUint8 setInt16 setUint16 setInt32 setUint32 setInt64 setUint64 setFloat32 setFloat64
      toString toArrayBuffer toBuffer`,
  },
  fs: { isWhollyFree: true },
  'fs/promises': { isWhollyFree: true },
  http: {
    free: `_connectionListener METHODS STATUS_CODES Agent IncomingMessage OutgoingMessage Server ServerResponse
      createServer validateHeaderName validateHeaderValue maxHeaderSize globalAgent WebSocket CloseEvent MessageEvent`,
    request: 'get request ClientRequest',
    loading: 'setMaxIdleHTTPParsers setGlobalProxyFromEnv',
  },
  http2: {
    free: `constants createServer createSecureServer getDefaultSettings getPackedSettings getUnpackedSettings
      Http2ServerRequest Http2ServerResponse`,
    request: 'connect performServerHandshake',
  },
  https: { free: 'Agent globalAgent Server createServer', request: 'get request' },
  inspector: INSPECTOR,
  'inspector/promises': INSPECTOR,
  module: {
    free: `_stat _cache _pathCache _extensions globalPaths wrap wrapper _debug isBuiltin _readPackage _findPath
      _nodeModulePaths _resolveLookupPaths _load _resolveFilename createRequire syncBuiltinESMExports Module
      builtinModules findSourceMap SourceMap constants findPackageJSON stripTypeScriptTypes getSourceMapsSupport`,
    loading: `register registerHooks _initPaths _preloadModules enableCompileCache flushCompileCache getCompileCacheDir
      setSourceMapsSupport`,
    main: 'runMain',
  },
  net: {
    free: `_normalizeArgs BlockList SocketAddress connect createConnection createServer isIP isIPv4 isIPv6 Stream
      getDefaultAutoSelectFamily getDefaultAutoSelectFamilyAttemptTimeout`,
    loading: 'setDefaultAutoSelectFamily setDefaultAutoSelectFamilyAttemptTimeout',
    main: '_createServerHandle _setSimultaneousAccepts BoundSocket _TransferredBoundSocket',
    within: {
      Socket: { within: { prototype: { network: 'connect' } } },
      Server: { within: { prototype: { network: 'listen' } } },
    },
  },
  os: {
    free: `arch availableParallelism cpus endianness freemem getPriority homedir hostname loadavg networkInterfaces
      platform release tmpdir totalmem type userInfo uptime version machine constants`,
    main: 'setPriority',
  },
  path: PATH,
  'path/posix': PATH,
  'path/win32': PATH,
  perf_hooks: {
    free: `${PERFORMANCE_CLASSES} performance constants createHistogram createSlidingWindowHistogram importHistogram
      eventLoopUtilization`,
    loading: 'PerformanceObserver monitorEventLoopDelay timerify',
  },
  // Those from `exit` on have guards of their own.
  process: {
    free: `versions release config features moduleLoadList allowedNodeEnvironmentFlags mainModule domain _events _exiting
      _preload_modules _fatalException _tickCallback sourceMapsEnabled uptime cpuUsage threadCpuUsage resourceUsage
      memoryUsage constrainedMemory availableMemory hrtime getuid geteuid getgid getegid getgroups assert nextTick
      getBuiltinModule ref unref
      exit reallyExit abort execve setuid setgid seteuid setegid setgroups initgroups openStdin loadEnvFile umask chdir
      cwd env argv execArgv exitCode stdin stdout stderr emitWarning kill dlopen binding send connected channel disconnect`,
    effect: '_kill',
    loading: `_getActiveRequests _getActiveHandles getActiveResourcesInfo setSourceMapsEnabled finalization
      hasUncaughtExceptionCaptureCallback`,
    main: `_rawDebug _linkedBinding _debugProcess _debugEnd _startProfilerIdleNotifier _stopProfilerIdleNotifier
      setUncaughtExceptionCaptureCallback addUncaughtExceptionCaptureCallback`,
    within: { report: { main: 'writeReport' } },
  },
  punycode: { free: 'ucs2 decode encode toASCII toUnicode' },
  querystring: { free: 'unescapeBuffer unescape escape stringify encode parse decode' },
  readline: { free: `${READLINE} clearLine clearScreenDown cursorTo emitKeypressEvents moveCursor promises` },
  'readline/promises': { free: READLINE },
  repl: { free: 'writer Recoverable isValidSyntax builtinModules _builtinLibs', main: 'start REPLServer' },
  sea: { free: 'isSea getAsset getRawAsset getAssetAsBlob getAssetKeys' },
  sqlite: { free: 'StatementSync Session constants', native: 'DatabaseSync backup' },
  stream: {
    free: `isDestroyed isDisturbed isErrored isReadable isWritable Readable Writable Duplex Transform PassThrough
      duplexPair pipeline addAbortSignal finished destroy compose setDefaultHighWaterMark getDefaultHighWaterMark
      promises Stream _isArrayBufferView _isUint8Array _uint8ArrayToBuffer`,
  },
  'stream/consumers': { free: 'arrayBuffer blob buffer text json bytes' },
  'stream/promises': { free: 'finished pipeline' },
  'stream/web': { free: `${WEB_STREAMS} ReadableStreamTee` },
  string_decoder: { free: 'StringDecoder' },
  sys: UTIL,
  // The module is itself a function. It listens to the process before it runs a test, which a task may not.
  test: {
    free: 'it test',
    main: `skip todo only expectFailure after afterEach before beforeEach describe suite run mock snapshot assert
      getTestContext`,
  },
  'test/reporters': { main: 'dot junit spec tap lcov' },
  timers: { free: `${TIMERS} _unrefActive active unenroll enroll promises` },
  'timers/promises': { free: `${TIMERS} scheduler` },
  tls: {
    free: `getCiphers rootCertificates convertALPNProtocols checkServerIdentity createSecureContext SecureContext TLSSocket
      Server createServer createSecurePair getCertificateCompressionAlgorithms`,
    request: 'connect',
    loading: 'getCACertificates setDefaultCACertificates',
  },
  trace_events: { main: 'createTracing getEnabledCategories' },
  tty: { free: 'isatty', main: 'ReadStream WriteStream' },
  url: {
    free: `Url parse resolve resolveObject format URLSearchParams URLPattern domainToASCII domainToUnicode pathToFileURL
      fileURLToPath fileURLToPathBuffer urlToHttpOptions`,
    within: { URL: { loading: 'createObjectURL revokeObjectURL' } },
  },
  util: UTIL,
  'util/types': { isWhollyFree: true },
  v8: {
    free: `cachedDataVersionTag getHeapStatistics getHeapSpaceStatistics getHeapCodeStatistics getCppHeapStatistics
      Serializer Deserializer DefaultSerializer DefaultDeserializer deserialize serialize startupSnapshot
      isStringOneByteRepresentation`,
    loading: 'promiseHooks',
    main: `getHeapSnapshot writeHeapSnapshot setFlagsFromString takeCoverage stopCoverage queryObjects GCProfiler
      setHeapSnapshotNearHeapLimit setHeapProfileNearHeapLimit startCpuProfile startHeapProfile`,
  },
  vm: {
    free: `Script createContext createScript runInContext runInNewContext runInThisContext isContext compileFunction
      constants Module SourceTextModule SyntheticModule`,
    main: 'measureMemory',
  },
  wasi: { main: 'WASI' },
  worker_threads: {
    free: `MessagePort MessageChannel markAsUntransferable markAsUncloneable isMarkedAsUntransferable
      moveMessagePortToContext receiveMessageOnPort resourceLimits parentPort workerData`,
    native: 'Worker',
    loading: 'setEnvironmentData getEnvironmentData',
    main: 'postMessageToThread BroadcastChannel locks',
  },
  zlib: {
    free: `crc32 constants codes Deflate Inflate Gzip Gunzip DeflateRaw InflateRaw Unzip BrotliCompress BrotliDecompress
      ZstdCompress ZstdDecompress deflate deflateSync gzip gzipSync deflateRaw deflateRawSync unzip unzipSync inflate
      inflateSync gunzip gunzipSync inflateRaw inflateRawSync brotliCompress brotliCompressSync brotliDecompress
      brotliDecompressSync zstdCompress zstdCompressSync zstdDecompress zstdDecompressSync createDeflate createInflate
      createDeflateRaw createInflateRaw createGzip createGunzip createUnzip createBrotliCompress createBrotliDecompress
      createZstdCompress createZstdDecompress`,
    main: `ZipEntry ZipFile ZipBuffer createZipArchive createZipArchiveSync zipFiles getMaxZipContentSize
      setMaxZipContentSize`,
  },
};

/** What every function or class has. */
const INTRINSIC = ['length', 'name', 'prototype', 'constructor', 'arguments', 'caller'];
const TREATMENTS = ['free', 'loading', 'request', 'network', 'effect', 'native', 'main'] as const;

export function treatmentsOf(entry: ModuleEntry): Map<string, Treatment> {
  const treatments = new Map<string, Treatment>();
  for (const name of [...INTRINSIC, ...Object.keys(entry.within ?? {})]) treatments.set(name, 'free');
  for (const treatment of TREATMENTS)
    for (const name of entry[treatment]?.split(/\s+/) ?? []) treatments.set(name, treatment);
  return treatments;
}
