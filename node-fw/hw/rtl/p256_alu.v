// An arithmetic unit with sixteen registers, modulo the prime p or the group order n of P-256.
//
// Products are Montgomery's, DIGIT bits a cycle. Operands must be below the modulus, and results
// are. A command may start in the last cycle of the one before. None takes a time that depends on
// data: every result passes through a subtraction of the modulus and a correction.
`default_nettype none

module p256_alu #(
    parameter integer DIGIT = 4  // 1, 2 or 4
) (
    input  wire         clk,
    input  wire         reset,        // starts a wipe
    input  wire         start,        // ignored while `busy`, unless `finishing`
    input  wire [  3:0] opcode,
    input  wire [  3:0] destination,
    input  wire [  3:0] source_a,
    input  wire [  3:0] source_b,
    input  wire [255:0] value_in,
    output reg  [255:0] value_out,
    output wire         taking,       // PUT takes `value_in` in this cycle
    output wire         giving,       // GET offers `value_out` in this cycle
    output wire         wiping,
    output wire         busy,
    output wire         finishing
);
    localparam [3:0] PUT = 1, GET = 2, ADD = 3, MULTIPLY = 5, WIPE = 8, SET_MODULUS = 9;
    localparam [3:0] SUBTRACT = 11, HALVE = 12;

    localparam [3:0] IDLE = 0, READ_FIRST = 1, READ_SECOND = 2, BEGIN = 3, STEP = 4, REDUCE = 5;
    localparam [3:0] CORRECT = 6, STORE = 7, GIVE = 8, CLEAR = 9, CLEARED = 10;

    localparam integer WIDTH = 257 + DIGIT;  // of a step's sum, which is below 2^(DIGIT + 1) moduli
    localparam integer COUNT = $clog2(256 / DIGIT);
    localparam [WIDTH-1:0] ONE = 1;
    localparam [WIDTH-1:0] P = (ONE << 256) - (ONE << 224) + (ONE << 192) + (ONE << 96) - ONE;
    localparam [WIDTH-1:0] N = {
        {(DIGIT + 1) {1'b0}},
        256'hffffffff_00000000_ffffffff_ffffffff_bce6faad_a7179e84_f3b9cac2_fc632551
    };

    reg [3:0] phase, operation, to, from_a, from_b;
    reg [COUNT-1:0] count;  // the digit to fetch, or the register to clear
    reg order;  // the modulus is n

    assign busy = phase != IDLE;
    assign finishing = phase == IDLE || phase == STORE || phase == GIVE || phase == CLEARED;
    assign taking = phase == READ_SECOND && operation == PUT;
    assign giving = phase == GIVE;
    assign wiping = phase == CLEAR || phase == CLEARED;

    wire multiplying = operation == MULTIPLY;
    wire subtracting = operation == SUBTRACT;

    always @(posedge clk)
        if (reset) phase <= CLEAR;
        else if (!finishing)
            case (phase)
                READ_FIRST: phase <= operation == GET ? GIVE : READ_SECOND;
                READ_SECOND: phase <= operation == HALVE ? STEP : BEGIN;
                BEGIN: phase <= multiplying ? STEP : operation == PUT ? STORE : REDUCE;
                STEP: phase <= count == 0 ? REDUCE : STEP;
                REDUCE: phase <= CORRECT;
                CORRECT: phase <= STORE;
                default: phase <= &count[3:0] ? CLEARED : CLEAR;
            endcase
        else if (start)
            case (opcode)
                PUT: phase <= READ_SECOND;
                GET, ADD, MULTIPLY, SUBTRACT, HALVE: phase <= READ_FIRST;
                WIPE: phase <= CLEAR;
                default: phase <= IDLE;
            endcase
        else phase <= IDLE;

    always @(posedge clk) begin
        if (start && finishing)
            {operation, to, from_a, from_b} <= {opcode, destination, source_a, source_b};
        if (wiping) order <= 0;
        if (start && finishing && opcode == SET_MODULUS) order <= destination[0];
        if (reset || finishing) count <= 0;
        else if (phase == BEGIN || phase == STEP || phase == CLEAR) count <= count + 1'b1;
    end

    reg [255:0] registers[0:15];
    reg [255:0] operand;
    reg [256:0] total;
    reg [DIGIT-1:0] digit;

    // One port, so that block RAM holds one copy. It reads b, and then a until the result is due.
    wire storing = phase == STORE || phase == CLEAR;
    wire [3:0] stored_at = phase == CLEAR ? count[3:0] : to;
    wire [3:0] read_at = phase == READ_FIRST && operation != GET ? from_b : from_a;

    always @(posedge clk)
        if (storing) registers[stored_at] <= total[255:0];
        else value_out <= registers[read_at];

    always @(posedge clk)
        if (finishing) operand <= 0;
        else if (taking) operand <= value_in;
        else if (phase == READ_SECOND || (phase == BEGIN && !multiplying))
            operand <= value_out ^ {256{subtracting && phase == READ_SECOND}};

    // Every cycle adds digit * operand. Halving is one step of a product, by half the radix.
    localparam [DIGIT-1:0] ONCE = 1, HALF_RADIX = 1 << DIGIT - 1;
    wire fetching = multiplying && (phase == BEGIN || (phase == STEP && count != 0));

    always @(posedge clk)
        if (reset) digit <= 0;
        else if (fetching) digit <= value_out[count*DIGIT+:DIGIT];
        else if (phase == READ_SECOND && operation == HALVE) digit <= HALF_RADIX;
        else if (phase == READ_SECOND && !multiplying) digit <= ONCE;
        else if (phase == BEGIN && operation != PUT) digit <= ONCE;
        else digit <= 0;

    reg [WIDTH-1:0] partial;
    integer i;

    always @* begin
        partial = {{DIGIT{1'b0}}, total};
        for (i = 0; i < DIGIT; i = i + 1)
            if (digit[i]) partial = partial + ({{(DIGIT + 1) {1'b0}}, operand} << i);
    end

    // It also adds a constant. In a step that is the multiple of the modulus that clears the lowest
    // digit: modulo 16, p is -1 and n is 1.
    wire [WIDTH-1:0] multiples[0:(2<<DIGIT)-1];
    genvar k;

    generate
        for (k = 0; k < 1 << DIGIT; k = k + 1) begin : tabulate
            assign multiples[k] = P * k;
            assign multiples[(1<<DIGIT)+k] = N * k;
        end
    endgenerate

    reg [DIGIT-1:0] times;
    reg [WIDTH-1:0] offset;

    always @* begin
        if (phase == STEP) times = order ? -partial[DIGIT-1:0] : partial[DIGIT-1:0];
        else times = phase == CORRECT && total[256] ? ONCE : 0;
        if (phase == BEGIN && subtracting) offset = ONE - (ONE << 256);  // turns ~b into -b
        else if (phase == REDUCE && !subtracting) offset = order ? -N : -P;
        else offset = multiples[{order, times}];
    end

    wire [WIDTH-1:0] sum = partial + offset;

    always @(posedge clk)
        if (reset || finishing) total <= 0;
        else total <= phase == STEP ? sum[WIDTH-1:DIGIT] : sum[256:0];
endmodule

`default_nettype wire
